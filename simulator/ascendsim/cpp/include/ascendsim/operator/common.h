// What nearly all host code includes. It is precompiled, and comes before every file of op_host.
#pragma once

#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>

#include "ascendsim/operator/definition.h"
#include "ascendsim/operator/tiling_data.h"
