// The Cube side's calls that are not modelled. They compile, and are refused by name when they run.
#pragma once

#define ASCENDSIM_REFUSED(name, what)                   \
    template <typename... Types, typename... Arguments> \
    ASCENDSIM_INLINE void name(const Arguments&...) {   \
        ascendsim::Refuse(#name what);                  \
    }

namespace AscendC {

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0;
    uint16_t yStartPosition = 0;
    uint8_t xStep = 0;
    uint8_t yStep = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

template <typename T, typename U = T>
ASCENDSIM_INLINE void LoadData(const LocalTensor<U>&, const LocalTensor<T>&,
                               const LocalTensor<fp8_e8m0_t>&, const LoadData2DParamsV2&,
                               const LoadData2DMxParams&) {
    ascendsim::Refuse("LoadData with MX scales");
}

ASCENDSIM_REFUSED(MmadMx, "")
ASCENDSIM_REFUSED(LoadUnzipIndex, "")
ASCENDSIM_REFUSED(LoadDataUnzip, "")
ASCENDSIM_REFUSED(SetFixPipeClipRelu, "")
ASCENDSIM_REFUSED(SetFixPipeAddr, "")
ASCENDSIM_REFUSED(SetAippFunctions, " of the image pre-processor (AIPP)")
ASCENDSIM_REFUSED(LoadImageToLocal, " of the image pre-processor (AIPP)")

}  // namespace AscendC

#undef ASCENDSIM_REFUSED
