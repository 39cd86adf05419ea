// The form that msopgen generates: the definition names the inference and tiling functions.

#include <nlohmann/json.hpp>

#include "../op_kernel/accumulate_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

void DefinedNowhere();

static ge::graphStatus Tile(gert::TilingContext* context) {
    const std::string mode = context->GetAttrs()->GetStr(1);
    if (mode == "crash") return context->GetOptionalInputShape(1)->GetStorageShape().GetDimNum();
    if (mode == "missing") DefinedNowhere();
    if (mode == "json") return nlohmann::json::parse("[1]").size();
    if (!nlohmann::json::parse("{}")["vars"].empty() || std::__gcd(4, 6) != 2) return 1;
    if (mode == "silent") return ge::GRAPH_FAILED;

    auto* tiling = context->GetTilingData<AccumulateTiling>();
    const auto* weights = context->GetAttrs()->GetListFloat(0);
    tiling->length = context->GetDynamicInputShape(2, 0)->GetStorageShape().GetShapeSize();
    tiling->terms = context->GetIrInputInstanceInfo(2)->GetInstanceNum();
    for (size_t i = 0; i < 4; ++i)
        tiling->weights[i] = i < weights->GetSize() ? weights->GetData()[i] : 1;

    const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
    context->GetWorkspaceSizes(1)[0] = chip.GetLibApiWorkSpaceSize() + 2 * tiling->length;
    context->SetBlockDim(1);
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(),
                          tiling->length > SHORT ? 512 : SHORT);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    *context->GetOutputShape(1) = {1, context->GetInputShape(0)->GetShapeSize()};
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(1, context->GetDynamicInputDataType(2, 0));
}

namespace ops {

class Accumulate : public OpDef {
public:
    explicit Accumulate(const char* name) : OpDef(name) {
        Input("total").DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_FLOAT16});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_FLOAT16});
        Input("terms").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_FLOAT16});
        Output("total").Follow("total");
        Output("before").DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT16});
        Attr("weights").AttrType(OPTIONAL).ListFloat({2, 4});
        Attr("mode").AttrType(OPTIONAL).String("plain");
        SetInferShape(InferShape).SetInferDataType(InferType);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};

OP_ADD(Accumulate);

}  // namespace ops
