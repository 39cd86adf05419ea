// The Cube's calls that are not generated: they take a constant as a template argument, or an
// array.
#pragma once

#include "copies.h"

namespace AscendC {

using LoadData2dParams = LoadData2DParams;
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

// The 3D load.

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool setsMap, bool setsPadding)
        : isSetFMatrix(setsMap), isSetPadding(setsPadding) {}
    bool isSetFMatrix;
    bool isSetPadding;
};

inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{true, true};

#define ASCENDSIM_LOAD_3D(name, Params, target)                                               \
    template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, \
              typename U = PrimT<T>>                                                          \
    ASCENDSIM_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,          \
                               const Params<U>& params) {                                     \
        ascendsim::Call("cube.img2col:" target, dst, src, params, config.isSetFMatrix,        \
                        config.isSetPadding);                                                 \
    }

ASCENDSIM_LOAD_3D(LoadData, LoadData3DParamsV1, "load_v1")
ASCENDSIM_LOAD_3D(LoadData, LoadData3DParamsV2, "load_v2")
ASCENDSIM_LOAD_3D(LoadDataWithStride, LoadData3DParamsV2, "load_with_stride")
#undef ASCENDSIM_LOAD_3D

ASCENDSIM_INLINE void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4],
                                 FmatrixMode fmatrixMode) {
    ascendsim::Call("cube.registers:set_fmatrix", l1H, l1W, ascendsim::Span(padList, 4),
                    fmatrixMode);
}

template <typename T>
ASCENDSIM_INLINE void SetLoadDataPaddingValue(T padValue) {
    ascendsim::Call("cube.registers:set_load_data_padding_value", padValue);
}

// Internal names of the vendor's, which template libraries call.
ASCENDSIM_INLINE void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4]) {
    SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT);
}

template <typename T>
ASCENDSIM_INLINE void Load3DSetPaddingCal(T padValue) {
    SetLoadDataPaddingValue(padValue);
}

// The Fixpipe.

struct FixpipeConfig {
    constexpr FixpipeConfig(CO2Layout layout, bool toUb = false) : format(layout), isToUB(toUb) {}
    CO2Layout format;
    bool isToUB;
};

inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct Nz2NdParams {
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint32_t dstNdStride = 0;

    Nz2NdParams() = default;
    Nz2NdParams(uint16_t count, uint16_t srcStride, uint32_t dstStride)
        : ndNum(count), srcNdStride(srcStride), dstNdStride(dstStride) {}
};

struct Nz2DnParams {
    uint16_t dnNum = 1;
    uint16_t srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;

    Nz2DnParams() = default;
    Nz2DnParams(uint16_t count, uint16_t srcStride, uint32_t dstStride, uint16_t rowStride)
        : dnNum(count),
          srcNzMatrixStride(srcStride),
          dstDnMatrixStride(dstStride),
          srcNzC0Stride(rowStride) {}
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 : ascendsim::FixpipeFields3510 {
    using FixpipeFields3510::FixpipeFields3510;

    // The fields of `params` under their common names.
    ASCENDSIM_INLINE FixpipeFields3510 Flat() const {
        FixpipeFields3510 flat = *this;
        if constexpr (format == CO2Layout::ROW_MAJOR) {
            flat.ndNum = params.ndNum;
            flat.srcNdStride = params.srcNdStride;
            flat.dstNdStride = params.dstNdStride;
        } else if constexpr (format == CO2Layout::COLUMN_MAJOR) {
            flat.ndNum = params.dnNum;
            flat.srcNdStride = params.srcNzMatrixStride;
            flat.dstNdStride = params.dstDnMatrixStride;
            flat.srcNzC0Stride = params.srcNzC0Stride;
        }
        return flat;
    }

    std::conditional_t<format == CO2Layout::NZ, uint8_t,
                       std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
        params{};
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

#define ASCENDSIM_FIXPIPE(Params, fields)                                                        \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>               \
    ASCENDSIM_INLINE void Fixpipe(const ascendsim::AnyTensor<T>& dst, const LocalTensor<U>& src, \
                                  const Params& params) {                                        \
        ascendsim::Call("cube.fixpipe:fixpipe", dst, src, fields, config.format);                \
    }                                                                                            \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,               \
              typename S = uint64_t>                                                             \
    ASCENDSIM_INLINE void Fixpipe(const ascendsim::AnyTensor<T>& dst, const LocalTensor<U>& src, \
                                  const LocalTensor<S>& cbufWorkspace, const Params& params) {   \
        ascendsim::Call("cube.fixpipe:fixpipe_by_column", dst, src, cbufWorkspace, fields,       \
                        config.format);                                                          \
    }

ASCENDSIM_FIXPIPE(FixpipeParamsV220, params)
ASCENDSIM_FIXPIPE(FixpipeParamsArch3510<config.format>, params.Flat())
#undef ASCENDSIM_FIXPIPE

// The ReLU's tensor is reserved, and is passed empty.
template <typename T>
ASCENDSIM_INLINE void SetFixPipeConfig(const LocalTensor<T>& reluPre,
                                       const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
    SetFixPipeConfig(quantPre, isUnitFlag);
}

}  // namespace AscendC

#include "cube_bit_modes.h"
#include "cube_refused.h"
