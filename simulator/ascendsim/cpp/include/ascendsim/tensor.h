// LocalTensor and GlobalTensor. They are plain values, so indexing one needs no call.
#pragma once

#include "ascendsim/enums.h"
#include "builtins.h"

namespace ascendsim {

// cpp/addresses.py knows these bits. The low 32 are the offset that a device would give.
constexpr uint64_t LocalAddress(uint64_t position, uint32_t offset) {
    return uint64_t{1} << 54 | position << 32 | offset;
}

// What AnyTensor<T> and its kin are to a call.
struct Operand {
    uint64_t tag;
    const char* type;
    uint64_t words[3];
};

inline void Put(Record& record, const Operand& operand) {
    record.Add(operand.tag, operand.type, operand.words[0], operand.words[1]);
    if (operand.tag == kLocal) record.Add(operand.words[2]);
}

}  // namespace ascendsim

namespace AscendC {

using QuePosition = TPosition;
using TTagType = int32_t;
using TBufHandle = uint8_t*;
constexpr uint32_t K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims,
              const uint32_t originalSizes[], DataFormat format)
        : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
        for (uint32_t i = 0; i < dims && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
        for (uint32_t i = 0; i < originalDims && i < K_MAX_DIM; ++i)
            originalShape[i] = originalSizes[i];
    }
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format) {}

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (uint32_t i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
    return size;
}

struct TBuffAddr {
    uint32_t dataLen = 0;
    uint32_t bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = 0;
};

}  // namespace AscendC

namespace ascendsim {

// The base of both kinds of tensor, so that one declaration of a call can take either.
template <typename T>
struct AnyTensor {
    using PrimType = AscendC::PrimT<T>;

    ASCENDSIM_INLINE Operand AsOperand() const {
        if (is_local_)
            return {kLocal, TypeName<T>(), {address_.logicPos, address_.bufferAddr, limit_}};
        return {kPointer, TypeName<T>(), {gm_, bypasses_l2_}};
    }

    // Shapes are seldom set, and tensors are often copied, so Python keeps them.
    void SetShapeInfo(const AscendC::ShapeInfo& info) {
        shape_ = Call<Handle>(".objects:save", Bytes{&info, sizeof info});
    }

    AscendC::ShapeInfo GetShapeInfo() const {
        AscendC::ShapeInfo info;
        if (shape_) Call(".objects:restore", shape_, Bytes{&info, sizeof info});
        return info;
    }

    ASCENDSIM_INLINE PrimType Load(Operand element) const {
        return Call<Bits<PrimType>>(".memory:get_value", element).value;
    }

    ASCENDSIM_INLINE void Store(Operand element, PrimType value) const {
        Call(".memory:set_value", element, Bits<PrimType>{value});
    }

    template <typename Other>
    ASCENDSIM_INLINE Other Retyped() const {
        return __builtin_bit_cast(Other, *this);
    }

    static constexpr uint64_t BytesOf(uint64_t elements) {
        return kBits<T> < 8 ? elements / 2 : elements * sizeof(PrimType);
    }
    static constexpr uint64_t ElementsOf(uint64_t bytes) {
        return kBits<T> < 8 ? bytes * 2 : bytes / sizeof(PrimType);
    }

    AscendC::TBuffAddr address_;
    uint32_t limit_ =
        0;  // the end of the buffer, which SetSize does not move; 0 if it is not known
    uint64_t gm_ = 0;
    uint64_t gm_bytes_ = 0;
    Handle shape_;
    bool bypasses_l2_ = false;
    bool is_local_ = false;
};

template <typename T>
void Put(Record& record, const AnyTensor<T>& tensor) {
    Put(record, tensor.AsOperand());
}

// A local tensor that a call does not use in every mode. Without memory it is None.
template <typename T>
ASCENDSIM_INLINE Maybe<Operand> IfSet(const AnyTensor<T>& tensor) {
    return tensor.address_.logicPos ? Maybe<Operand>(tensor.AsOperand()) : Maybe<Operand>();
}

}  // namespace ascendsim

namespace AscendC {

template <typename T>
class LocalTensor : public ascendsim::AnyTensor<T> {
    using Base = ascendsim::AnyTensor<T>;

public:
    using PrimType = PrimT<T>;
    using Base::address_;

    ASCENDSIM_INLINE LocalTensor() { this->is_local_ = true; }

    ASCENDSIM_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t tileSize)
        : LocalTensor() {
        SetAddr({static_cast<uint32_t>(Base::BytesOf(tileSize)), address, nullptr,
                 static_cast<uint8_t>(position)});
    }

    ASCENDSIM_INLINE void SetAddr(const TBuffAddr& address) {
        address_ = address;
        this->limit_ = address.dataLen ? address.bufferAddr + address.dataLen : 0;
    }

    // As in `z = x + y`; see vector_operators.h.
    template <typename Expression, typename = decltype(&Expression::template Into<T>)>
    ASCENDSIM_INLINE void operator=(const Expression& expression) const {
        expression.Into(*this);
    }

    ASCENDSIM_INLINE LocalTensor operator[](uint32_t offset) const {
        LocalTensor view = *this;
        view.address_.bufferAddr += Base::BytesOf(offset);
        view.address_.dataLen -= Base::BytesOf(offset);
        return view;
    }

    template <typename U>
    ASCENDSIM_INLINE LocalTensor<U> ReinterpretCast() const {
        return this->template Retyped<LocalTensor<U>>();
    }

    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& src, uint32_t offset) {
        *this = src[offset].template ReinterpretCast<T>();
    }

    ASCENDSIM_INLINE uint64_t GetPhyAddr(uint32_t offset = 0) const {
        return ascendsim::LocalAddress(address_.logicPos, (*this)[offset].address_.bufferAddr);
    }
    ASCENDSIM_INLINE PrimType& operator()(uint32_t offset) const {
        return *(PrimType*)GetPhyAddr(offset);
    }
    ASCENDSIM_INLINE PrimType GetValue(uint32_t index) const {
        return this->Load((*this)[index].AsOperand());
    }

    template <typename S>
    ASCENDSIM_INLINE void SetValue(uint32_t index, S value) const {
        this->Store((*this)[index].AsOperand(), static_cast<PrimType>(value));
    }

    uint32_t GetSize() const { return Base::ElementsOf(address_.dataLen); }
    void SetSize(uint32_t size) { address_.dataLen = Base::BytesOf(size); }
    uint32_t GetLength() const { return address_.dataLen; }
    void SetBufferLen(uint32_t dataLen) { address_.dataLen = dataLen; }
    void InitBuffer(uint32_t offset, uint32_t size) {
        *this = LocalTensor(TPosition(address_.logicPos), offset, size);
    }
    int32_t GetPosition() const { return address_.logicPos; }
    TBufHandle GetBufferHandle() const { return address_.bufferHandle; }
    ascendsim::Handle Buffer() const { return {(uint64_t)address_.bufferHandle}; }
    void SetUserTag(TTagType tag) { ascendsim::Call(".objects:set_user_tag", Buffer(), tag); }
    TTagType GetUserTag() const {
        return ascendsim::Call<TTagType>(".objects:get_user_tag", Buffer());
    }
    void Print() const { Print(GetSize()); }
    void Print(uint32_t length) const { ascendsim::Call("tensor:print_blocks", *this, length); }

    template <typename Text>
    int32_t ToFile(const Text& name) const {
        ascendsim::Call("tensor:to_file", *this, GetSize(), &name[0]);
        return 0;
    }
};

template <typename T>
class GlobalTensor : public ascendsim::AnyTensor<T> {
    using Base = ascendsim::AnyTensor<T>;

public:
    using PrimType = PrimT<T>;

    ASCENDSIM_INLINE void SetGlobalBuffer(PrimType* buffer, uint64_t bufferSize = 0) {
        this->gm_ = (uint64_t)buffer;
        this->gm_bytes_ = Base::BytesOf(bufferSize);
        this->bypasses_l2_ = false;
    }

    ASCENDSIM_INLINE GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor view = *this;
        view.gm_ += Base::BytesOf(offset);
        view.gm_bytes_ -= Base::BytesOf(offset);
        return view;
    }

    template <typename U>
    ASCENDSIM_INLINE GlobalTensor<U> ReinterpretCast() const {
        return this->template Retyped<GlobalTensor<U>>();
    }

    template <CacheRwMode direction = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        this->bypasses_l2_ = ascendsim::Call<bool>("tensor:bypasses_l2", mode);
    }

    ASCENDSIM_INLINE PrimType* GetPhyAddr(uint64_t offset = 0) const {
        return (PrimType*)(*this)[offset].gm_;
    }
    ASCENDSIM_INLINE PrimType& operator()(uint64_t offset) const { return *GetPhyAddr(offset); }
    ASCENDSIM_INLINE PrimType GetValue(uint64_t offset) const {
        return this->Load((*this)[offset].AsOperand());
    }
    ASCENDSIM_INLINE void SetValue(uint64_t offset, PrimType value) const {
        this->Store((*this)[offset].AsOperand(), value);
    }
    uint64_t GetSize() const { return Base::ElementsOf(this->gm_bytes_); }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
    static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                               TPosition::A2, TPosition::B2,       TPosition::CO1,
                                               TPosition::C2, TPosition::C2PIPE2GM};
    static constexpr TPosition kPosition = kPositions[static_cast<int>(hard)];

public:
    uint32_t GetCurAddr() const { return address_; }

    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t tileSize) {
        LocalTensor<T> tensor(position, address_, tileSize);
        address_ = ascendsim::Call<uint32_t>("tensor:allocate", hard, position,
                                             ascendsim::Type<T>{}, address_, tileSize);
        return tensor;
    }

    template <TPosition position, typename T, uint32_t tileSize>
    LocalTensor<T> Alloc() {
        return Alloc<position, T>(tileSize);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t tileSize) {
        return Alloc<kPosition, T>(tileSize);
    }

    template <typename T, uint32_t tileSize>
    LocalTensor<T> Alloc() {
        return Alloc<kPosition, T>(tileSize);
    }

private:
    uint32_t address_ = 0;
};

}  // namespace AscendC
