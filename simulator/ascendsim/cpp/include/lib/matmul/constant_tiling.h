#pragma once

#include "ascendsim/matmul/types.h"
