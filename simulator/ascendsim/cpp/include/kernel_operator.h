// Ascend C, on the simulator. These headers hold no meaning: each call goes to ascendsim.api.
#pragma once

// Programs count on the vendor's headers to include these.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "ascendsim/queues.h"

#include "ascendsim/declarations.h"

#include "ascendsim/vector.h"

#include "ascendsim/copies.h"
#include "ascendsim/cube.h"
#include "ascendsim/debug.h"
#include "ascendsim/instructions.h"
#include "ascendsim/intrinsics.h"
#include "ascendsim/scalars.h"

#include "ascendsim/adv.h"

#if __NPU_ARCH__ == 3510
#include "ascendsim/reg/older_names.h"
#endif
