// The bit-mode parameters of the 950, which here are the plain structs behind setters and getters.
#pragma once

#define ASCENDSIM_ACCESSORS(Name, member)                                    \
    void Set##Name(decltype(fields.member) value) { fields.member = value; } \
    auto Get##Name() const { return fields.member; }

namespace ascendsim {

template <typename Fields>
struct BitMode {
    BitMode() = default;
    BitMode(const Fields& plain) : fields(plain) {}

    void SetConfig0(uint64_t) { Refuse("SetConfig0 of bit-mode parameters"); }
    void SetConfig1(uint64_t) { Refuse("SetConfig1 of bit-mode parameters"); }
    uint64_t GetConfig0() const { Refuse("GetConfig0 of bit-mode parameters"); }
    uint64_t GetConfig1() const { Refuse("GetConfig1 of bit-mode parameters"); }

    Fields fields;
};

// The bit modes of the 3D load have no padding value, so its type does not matter.
struct BitMode3D : BitMode<AscendC::LoadData3DParamsV2<uint8_t>> {
    BitMode3D() = default;

    template <typename T>
    BitMode3D(const AscendC::LoadData3DParamsV2<T>& p)
        : BitMode({p.padList,
                   p.l1H,
                   p.l1W,
                   p.channelSize,
                   p.kExtension,
                   p.mExtension,
                   p.kStartPt,
                   p.mStartPt,
                   p.strideW,
                   p.strideH,
                   p.filterW,
                   p.filterH,
                   p.dilationFilterW,
                   p.dilationFilterH,
                   p.enTranspose,
                   p.enSmallK,
                   0,
                   p.filterSizeW,
                   p.filterSizeH,
                   p.fMatrixCtrl}) {}
};

}  // namespace ascendsim

namespace AscendC {

struct Load2DBitModeParam : ascendsim::BitMode<LoadData2DParamsV2> {
    using BitMode::BitMode;
    ASCENDSIM_ACCESSORS(MStartPosition, mStartPosition)
    ASCENDSIM_ACCESSORS(KStartPosition, kStartPosition)
    ASCENDSIM_ACCESSORS(MStep, mStep)
    ASCENDSIM_ACCESSORS(KStep, kStep)
    ASCENDSIM_ACCESSORS(SrcStride, srcStride)
    ASCENDSIM_ACCESSORS(DstStride, dstStride)
    ASCENDSIM_ACCESSORS(IfTranspose, ifTranspose)
};

struct Load3DBitModeParam : ascendsim::BitMode3D {
    using BitMode3D::BitMode3D;
    ASCENDSIM_ACCESSORS(KExtension, kExtension)
    ASCENDSIM_ACCESSORS(MExtension, mExtension)
    ASCENDSIM_ACCESSORS(KStartPt, kStartPt)
    ASCENDSIM_ACCESSORS(MStartPt, mStartPt)
    ASCENDSIM_ACCESSORS(StrideW, strideW)
    ASCENDSIM_ACCESSORS(StrideH, strideH)
    ASCENDSIM_ACCESSORS(FilterW, filterW)
    ASCENDSIM_ACCESSORS(FilterH, filterH)
    ASCENDSIM_ACCESSORS(DilationFilterW, dilationFilterW)
    ASCENDSIM_ACCESSORS(DilationFilterH, dilationFilterH)
    ASCENDSIM_ACCESSORS(FilterSizeW, filterSizeW)
    ASCENDSIM_ACCESSORS(FilterSizeH, filterSizeH)
    ASCENDSIM_ACCESSORS(Transpose, enTranspose)
    ASCENDSIM_ACCESSORS(FMatrixCtrl, fMatrixCtrl)
    ASCENDSIM_ACCESSORS(ChannelSize, channelSize)
};

struct SetFMatrixBitModeParams : ascendsim::BitMode3D {
    using BitMode3D::BitMode3D;
    ASCENDSIM_ACCESSORS(L1H, l1H)
    ASCENDSIM_ACCESSORS(L1W, l1W)
    void SetPadList(const uint8_t padList[4]) { __builtin_memcpy(fields.padList, padList, 4); }
};

struct MmadBitModeParams : ascendsim::BitMode<MmadParams> {
    using BitMode::BitMode;
    operator const MmadParams&() const { return fields; }
    ASCENDSIM_ACCESSORS(M, m)
    ASCENDSIM_ACCESSORS(K, k)
    ASCENDSIM_ACCESSORS(N, n)
    ASCENDSIM_ACCESSORS(UnitFlag, unitFlag)
    ASCENDSIM_ACCESSORS(DisableGemv, disableGemv)
    ASCENDSIM_ACCESSORS(CmatrixSource, cmatrixSource)
    ASCENDSIM_ACCESSORS(CmatrixInitVal, cmatrixInitVal)
};

template <TPosition dstPos, TPosition srcPos, typename T>
ASCENDSIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const Load2DBitModeParam& params) {
    LoadData(dst, src, params.fields);
}

template <TPosition dstPos, TPosition srcPos, typename T>
ASCENDSIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const Load3DBitModeParam& params) {
    ascendsim::Call("cube.img2col:load_v2", dst, src, params.fields, false, false);
}

ASCENDSIM_INLINE void SetFmatrix(const SetFMatrixBitModeParams& params, FmatrixMode fmatrixMode) {
    SetFmatrix(params.fields.l1H, params.fields.l1W, params.fields.padList, fmatrixMode);
}

}  // namespace AscendC

#undef ASCENDSIM_ACCESSORS
