// The registers of AscendC::Reg. One holds only the number of the value that it was given: each
// call adds an entry to the function's record, which Python runs when the function ends.
#pragma once

#include "../vector.h"

extern "C" {
void ascendsim_enter_scope() noexcept;
void ascendsim_leave_scope() noexcept;
__attribute__((nomerge)) uint32_t ascendsim_record(const void* form, uint32_t a, uint32_t b,
                                                   uint32_t c, uint32_t mask, uint32_t old,
                                                   uint32_t second_old, uint64_t pointer,
                                                   int32_t count, uint64_t scalar) noexcept;
}

namespace AscendC::Reg {

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};

inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <typename T>
struct Register {
    using ActualT = T;
    static constexpr int REG_NUM = 1;
    uint32_t value = 0;
};

template <typename Element>
struct TypeGet {
    using T = Register<Element>;
};

// A pair has the low halves of its elements in one register, and the high ones in the other.
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = Register<T>;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    operator RegType&() { return reg[0]; }

    RegType reg[REG_NUM];
};

struct MaskReg {
    uint32_t value = 0;
};

struct UnalignReg {
    uint32_t value = 0;
};

struct AddrReg {
    int32_t bytes = 0;
};

using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;
using AscendC::ReduceType;

}  // namespace AscendC::Reg

namespace AscendC {
namespace MicroAPI = Reg;
}

namespace ascendsim::reg {

using namespace AscendC::Reg;

constexpr uint32_t kAbsent = UINT32_MAX;

struct Form {
    const char *operation, *type, *source_type;
    int32_t merges;
    int32_t options[3];
};

template <typename Operation, typename T, typename Source = T, bool merges = false, auto... options>
inline constexpr Form kForm{Operation::kName,
                            TypeName<T>(),
                            TypeName<Source>(),
                            merges,
                            {static_cast<int32_t>(options)...}};

// Names an operation of isa/reg.
#define ASCENDSIM_OPERATION(module, name)                       \
    namespace ascendsim::reg::op {                              \
    struct name {                                               \
        static constexpr const char* kName = #module ":" #name; \
    };                                                          \
    }

struct Entry {
    uint32_t a = kAbsent, b = kAbsent, c = kAbsent, mask = kAbsent;
    uint32_t old = 0, second_old = 0;
    const volatile void* pointer = nullptr;
    int32_t count = 0;
    uint64_t scalar = 0;
};

// Returns the instruction's first value. The second is one more.
ASCENDSIM_INLINE uint32_t Add(const Form& form, const Entry& x) {
    return ascendsim_record(&form, x.a, x.b, x.c, x.mask, x.old, x.second_old, (uint64_t)x.pointer,
                            x.count, x.scalar);
}

template <typename R>
ASCENDSIM_INLINE uint32_t& Id(R& any, int which = 0) {
    return ((uint32_t*)&any)[which];
}

template <typename R>
ASCENDSIM_INLINE void Write(R& dst, const Form& form, Entry entry) {
    entry.old = Id(dst);
    Id(dst) = Add(form, entry);
}

template <typename R, typename S>
ASCENDSIM_INLINE void Write(R& dst, S& second, const Form& form, Entry entry) {
    entry.old = Id(dst);
    entry.second_old = Id(second);
    Id(second) = (Id(dst) = Add(form, entry)) + 1;
}

// The element type of a call: that which it names, or else that of its register.
template <typename T, typename R>
using Element = std::conditional_t<std::is_same_v<T, DefaultType>, typename R::ActualT, T>;

template <typename T, typename Scalar>
ASCENDSIM_INLINE uint64_t BitsOf(Scalar scalar) {
    uint64_t bits = 0;
    if constexpr (std::is_class_v<T>) {
        __builtin_memcpy(&bits, &scalar, sizeof(Scalar) < sizeof(T) ? sizeof(Scalar) : sizeof(T));
    } else {
        T value = static_cast<T>(
            static_cast<std::conditional_t<kIsFloat<Scalar> && sizeof(Scalar) == 2, float, Scalar>>(
                scalar));
        __builtin_memcpy(&bits, &value, sizeof value);
    }
    return bits;
}

struct Scope {
    ASCENDSIM_INLINE Scope() {
        ASCENDSIM_NOTE("needs vector");
        ascendsim_enter_scope();
    }
    ASCENDSIM_INLINE ~Scope() { ascendsim_leave_scope(); }
};

}  // namespace ascendsim::reg

ASCENDSIM_OPERATION(accesses, loop)
ASCENDSIM_OPERATION(accesses, turn)

namespace ascendsim::reg {

ASCENDSIM_INLINE constexpr bool Loop() {
    if (!__builtin_is_constant_evaluated() && ascendsim_is_in_scope())
        Add(kForm<op::loop, uint8_t>, {});
    return false;
}

ASCENDSIM_INLINE constexpr bool Turn(bool goes_on) {
    if (!__builtin_is_constant_evaluated() && ascendsim_is_in_scope())
        Add(kForm<op::turn, uint8_t>, {.count = goes_on});
    return goes_on;
}

}  // namespace ascendsim::reg

#define __simd_vf__
#define __simd_callee__
#define __local_mem__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__ if (::ascendsim::reg::Scope ascendsim_scope; true)
#define ASCENDSIM_SCOPE ::ascendsim::reg::Scope ascendsim_function
#undef ASCENDSIM_LOOP
#define ASCENDSIM_LOOP ::ascendsim::reg::Loop() ? 0:
#define ASCENDSIM_TURN ::ascendsim::reg::Turn

template <auto function, typename... Arguments>
ASCENDSIM_INLINE void asc_vf_call(Arguments&&... arguments) {
    ASCENDSIM_SCOPE;
    function(arguments...);
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, typename... Arguments>
ASCENDSIM_INLINE void VF_CALL(Arguments&&... arguments) {
    asc_vf_call<function>(arguments...);
}

}  // namespace AscendC

template <typename T, typename R, typename = typename R::ActualT>
void asc_dump(const R& source, uint32_t desc, uint32_t size) {
    ascendsim_rehearse();
    ascendsim::Call(".registers:dump_register", ascendsim::reg::Id(source), ascendsim::Type<T>{},
                    desc, size);
}

#define asc_dump_reg asc_dump

using vector_bool = AscendC::Reg::MaskReg;
using vector_align = AscendC::Reg::UnalignReg;
using vector_address = AscendC::Reg::AddrReg;
