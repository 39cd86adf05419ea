// Host tiling, for the Matmul object and the other high-level calls.
#pragma once

// Programs count on the vendor's header to include these.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "ascendsim/matmul/host_tiling.h"

#include "ascendsim/adv_tiling.h"
