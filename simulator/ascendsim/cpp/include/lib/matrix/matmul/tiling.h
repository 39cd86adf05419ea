#pragma once

#include "ascendsim/matmul/config.h"
