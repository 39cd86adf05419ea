#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct AccumulateTiling {
    uint32_t length, terms;
    float weights[4];
};

#define SHORT 64

ASCENDC_TPL_ARGS_DECL(Accumulate,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(room, 2, ASCENDC_TPL_UI_LIST, 8, SHORT, 512));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(room, ASCENDC_TPL_UI_LIST, SHORT)));
