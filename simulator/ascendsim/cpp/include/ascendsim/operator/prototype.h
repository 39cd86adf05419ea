// REG_OP describes an operator to graphs. The OpDef says the same, so this is dropped.
#pragma once

#include "ascendsim/operator/graph_types.h"

namespace ascendsim::operators {

struct Prototype {
    constexpr Prototype Next() const { return {}; }
};

}  // namespace ascendsim::operators

#define REG_OP(name) constexpr auto ascendsim_prototype_##name = ::ascendsim::operators::Prototype()
#define INPUT(...) Next()
#define OPTIONAL_INPUT(...) Next()
#define DYNAMIC_INPUT(...) Next()
#define OUTPUT(...) Next()
#define DYNAMIC_OUTPUT(...) Next()
#define ATTR(...) Next()
#define REQUIRED_ATTR(...) Next()
#define DATATYPE(...) Next()
#define OP_END_FACTORY_REG(name) Next();
