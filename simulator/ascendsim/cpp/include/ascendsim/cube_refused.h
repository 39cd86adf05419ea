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

// The Fixpipe's parameters in older releases. Kernels keep them for the builds that never run them.
struct QuantParams {
    QuantMode_t quantPre = QuantMode_t::NoQuant;
    uint64_t deqScalar = 0;
};

template <typename T = int32_t>
struct FixpipeParams {
    FixpipeParams(uint16_t count = 1, uint16_t length = 1, uint16_t srcStride = 0,
                  uint32_t dstStride = 0)
        : cburstNum(count), burstLen(length), srcStride(srcStride), dstStride(dstStride) {}

    uint16_t cburstNum, burstLen, srcStride;
    uint32_t dstStride;
    QuantParams quantParams;
    struct {
        bool nz2ndEn = false;
        uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
    } nz2ndParams;
    bool reluEn = false;
    uint8_t unitFlag = 0;
};

template <typename T, typename U, typename V>
ASCENDSIM_INLINE void Fixpipe(const ascendsim::AnyTensor<T>&, const LocalTensor<U>&,
                              const FixpipeParams<V>&) {
    ascendsim::Refuse("Fixpipe with the older FixpipeParams");
}

template <typename T, typename U, typename V>
ASCENDSIM_INLINE void Fixpipe(const ascendsim::AnyTensor<T>& dst, const LocalTensor<U>& src,
                              const LocalTensor<uint64_t>&, const FixpipeParams<V>& params) {
    Fixpipe(dst, src, params);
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
