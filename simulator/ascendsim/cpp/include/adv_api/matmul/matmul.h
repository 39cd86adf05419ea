#pragma once

#include "ascendsim/matmul/object.h"
