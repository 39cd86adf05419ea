// Shape inference, and the tiling: each core gets whole rows, which it clips tile by tile.

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ClipRowsTiling)
TILING_DATA_FIELD_DEF(uint64_t, totalLength);
TILING_DATA_FIELD_DEF(uint64_t, coreLength);
TILING_DATA_FIELD_DEF(uint32_t, tileLength);
TILING_DATA_FIELD_DEF(float, limit);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ClipRows, ClipRowsTiling)

constexpr uint32_t TILE_BYTES = 8 * 1024;

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const float limit = *context->GetAttrs()->GetFloat(0);
    OP_CHECK_IF(limit < 0, OP_LOGE(context, "limit must not be negative, but is %g", limit),
                return ge::GRAPH_FAILED);
    OP_CHECK_IF(shape.IsScalar() || shape.GetShapeSize() == 0,
                OP_LOGE(context, "x must have at least one row and one column"),
                return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
    const int64_t columns = shape[shape.GetDimNum() - 1];
    const int64_t rows = shape.GetShapeSize() / columns;
    const int64_t rowsPerCore = Ops::Base::CeilDiv<int64_t>(rows, chip.GetCoreNumAiv());

    ClipRowsTiling tiling;
    tiling.set_totalLength(rows * columns);
    tiling.set_coreLength(rowsPerCore * columns);
    tiling.set_tileLength(TILE_BYTES /
                          ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType()));
    tiling.set_limit(limit);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(Ops::Base::CeilDiv(rows, rowsPerCore));
    return context->SetTilingKey(1);
}

IMPL_OP_INFERSHAPE(ClipRows).InferShape(InferShape);
IMPL_OP_OPTILING(ClipRows).Tiling(Tile);

}  // namespace optiling
