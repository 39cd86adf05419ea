// IMPL_OP and its kin: the inference and tiling functions of each operator, by name.
#pragma once

#include "ascendsim/operator/contexts.h"

namespace gert {

struct OpImplKernelRegistry {
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
};

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert

namespace ascendsim::operators {

struct Functions : gert::OpImplKernelRegistry {
    InferShapeKernelFunc infer_shape = nullptr;
    InferDataTypeKernelFunc infer_type = nullptr;
    TilingKernelFunc tile = nullptr;
    TilingParseFunc parse = nullptr;
    std::shared_ptr<void> (*make_compile_info)() = nullptr;
};

Functions& FunctionsOf(const char* name);

}  // namespace ascendsim::operators

// Declares a chained setter of something that matters only to a graph or to CANN's packaging.
#define ASCENDSIM_IGNORED(Name)                                                  \
    template <typename... Arguments>                                             \
    auto& Name(const Arguments&...) {                                            \
        return *this;                                                            \
    }                                                                            \
    template <typename Item, typename Other = int>                               \
    auto& Name(std::initializer_list<Item>, std::initializer_list<Other> = {}) { \
        return *this;                                                            \
    }

namespace gert {

class OpImplRegisterV2 : public OpImplKernelRegistry {
public:
    explicit OpImplRegisterV2(const char* name)
        : functions_(ascendsim::operators::FunctionsOf(name)) {}

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function) {
        functions_.infer_shape = function;
        return *this;
    }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) {
        functions_.infer_type = function;
        return *this;
    }
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
                context->SetOutputDataType(i, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /* most bytes */ = 0) {
        functions_.tile = function;
        return *this;
    }
    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        functions_.parse = function;
        functions_.make_compile_info = []() -> std::shared_ptr<void> {
            return std::make_shared<CompileInfo>();
        };
        return *this;
    }
    // The functions can read every input's values, whether they ask for that or not.
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t>,
                                                 std::initializer_list<TilingPlacement> = {}) {
        return *this;
    }
    ASCENDSIM_IGNORED(InferShapeRange)
    ASCENDSIM_IGNORED(GenSimplifiedKey)
    ASCENDSIM_IGNORED(HostInputs)
    ASCENDSIM_IGNORED(PrivateAttr)

private:
    ascendsim::operators::Functions& functions_;
};

}  // namespace gert

#define ASCENDSIM_JOIN_TOKENS(left, right) left##right
#define ASCENDSIM_NUMBERED(name, number) ASCENDSIM_JOIN_TOKENS(name, number)
#define ASCENDSIM_REGISTRATION \
    [[maybe_unused]] static const auto ASCENDSIM_NUMBERED(ascendsim_registration_, __COUNTER__)

#define IMPL_OP(name) ASCENDSIM_REGISTRATION = ::gert::OpImplRegisterV2(#name)
#define IMPL_OP_INFERSHAPE(name) IMPL_OP(name)
#define IMPL_OP_OPTILING(name) IMPL_OP(name)
// A tiling function that may run on the AI CPU gives the same result on the host.
#define DEVICE_IMPL_OP_OPTILING(name) IMPL_OP(name)
