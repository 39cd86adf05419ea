// How the kernel of an operator project gets its tiling key and its tiling data.
//
// The build defines TILING_KEY_VAR, and ASCENDSIM_TILING as the struct that goes with that key.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

#undef KERNEL_TASK_TYPE
#undef KERNEL_TASK_TYPE_DEFAULT
#undef TILING_KEY_IS

// A first pass leaves these macros in the preprocessed text, where the simulator reads them.
#ifdef ASCENDSIM_READING_KERNEL
#undef REGISTER_TILING_DEFAULT
#undef REGISTER_TILING_FOR_TILINGKEY
#undef REGISTER_NONE_TILING
#undef __global__
#else
#define KERNEL_TASK_TYPE(...)
#define KERNEL_TASK_TYPE_DEFAULT(...)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::ascendsim::IsAmong(TILING_KEY_VAR, __VA_ARGS__))
#endif

// A kernel is passed the user's part of the workspace, and the system's part is set already.
namespace AscendC {
ASCENDSIM_INLINE GM_ADDR PassedWorkspace(GM_ADDR workspace) { return workspace; }
}  // namespace AscendC
#define GetUserWorkspace PassedWorkspace
#define SetSysWorkspace PassedWorkspace

// The foreach operators take the address of these, so the mask has the manual's own type.
#define ASCENDSIM_WITH_NUMBER_MASK(Name)                                                       \
    template <typename T, bool isSetMask = true>                                               \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0,          \
                               const LocalTensor<T>& src1, uint64_t mask, uint8_t repeatTimes, \
                               const BinaryRepeatParams& params) {                             \
        Name<T, isSetMask>(dst, src0, src1, ascendsim::Mask(mask), repeatTimes, params);       \
    }
namespace AscendC {
ASCENDSIM_WITH_NUMBER_MASK(Sub)
ASCENDSIM_WITH_NUMBER_MASK(Div)
}  // namespace AscendC
#undef ASCENDSIM_WITH_NUMBER_MASK

// Internals of the vendor's headers, which its own operators call with raw pointers.
namespace AscendC {

template <typename T>
ASCENDSIM_INLINE void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
    ascendsim::Call("copy.data_copy:in_bursts", dst, src, params);
}

template <typename T>
ASCENDSIM_INLINE void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params,
                                           const DataCopyPadExtParams<T>& padding) {
    ascendsim::Call("copy.data_copy_pad:load", dst, src, params, padding);
}

template <typename T>
ASCENDSIM_INLINE void DuplicateImpl(T* dst, const T& value, int32_t count) {
    ascendsim::Call("vector.arithmetic:duplicate", dst, value, count);
}

}  // namespace AscendC

namespace ascendsim {

template <typename... Keys>
constexpr bool IsAmong(uint64_t key, Keys... keys) {
    return ((key == static_cast<uint64_t>(keys)) || ...);
}

// The source is a pointer into GM, or a member of a struct there.
template <typename T, typename Source>
ASCENDSIM_INLINE void ReadTiling(T& to, const Source& from, size_t offset = 0) {
    const void* start = &from;
    if constexpr (std::is_pointer_v<Source>) start = from;
    __builtin_memcpy((void*)&to, static_cast<const char*>(start) + offset, sizeof(T));
}

}  // namespace ascendsim

#define __tiling_data_ptr__ __gm__

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    Struct name;                                           \
    ::ascendsim::ReadTiling(name, address);
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(ASCENDSIM_TILING, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) \
    decltype(Struct::member) name;                            \
    ::ascendsim::ReadTiling(name, address, __builtin_offsetof(Struct, member));
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) Struct* name = (Struct*)(address);
#define COPY_TILING_WITH_STRUCT(Struct, source, name)        \
    GET_TILING_DATA_WITH_STRUCT(Struct, name##_copy, source) \
    const Struct* name = &name##_copy;
#define COPY_TILING_WITH_ARRAY(Type, count, source, name) \
    Type name##_copy[count];                              \
    ::ascendsim::ReadTiling(name##_copy, source);         \
    const Type(*name)[count] = &name##_copy;
