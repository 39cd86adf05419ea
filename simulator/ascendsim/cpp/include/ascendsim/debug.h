// printf, assertions and dumps. Host code shares the first two, and gets the C library's.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>

namespace ascendsim {

ASCENDSIM_INLINE bool InKernel() { return block_num != 0; }

// An argument of a format, as Python takes it: text, or a number with its type.
template <typename T>
auto Printable(T value) {
    if constexpr (std::is_convertible_v<T, const char*> && !std::is_null_pointer_v<T>) {
        return static_cast<const char*>(value);
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return Printable((uint64_t)value);
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, Int4>) {
        return Printable(int{value});
    } else {
        return Tuple(value, Type<T>{});
    }
}

// The same for the C library, which knows no 16-bit floats.
template <typename T>
auto Promoted(T value) {
    return static_cast<std::conditional_t<kIsFloat<T> && sizeof(T) == 2, double, T>>(value);
}

template <typename... Values>
int Print(const char* format, Values... values) {
    if (!InKernel()) return std::fprintf(stdout, format, Promoted(values)..., 0);
    Call("debug.printing:printf", format, Printable(values)...);
    return 0;
}

template <typename... Values>
[[noreturn]] void AssertionFailed(const char* test, const char* format = "", Values... values) {
    if (InKernel()) Call("debug.traps:assertion_failed", test, format, Printable(values)...);
    std::fprintf(stderr, "Assertion `%s' failed. ", test);
    std::fprintf(stderr, format, Promoted(values)..., 0);
    std::fputc('\n', stderr);
    std::abort();
}

}  // namespace ascendsim

// Overload resolution prefers these two to the C library's printf.
template <typename First, typename... Rest>
int printf(const char* format, First first, Rest... rest) {
    return ascendsim::Print(format, first, rest...);
}

inline int printf(const char* format) __attribute__((enable_if(true, ""))) {
    return ascendsim::Print(format);
}

template <typename... Values>
void PRINTF(const char* format, Values... values) {
    ascendsim::Print(format, values...);
}

#undef assert
#if defined(NDEBUG) || (defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0)
#define ascendc_assert(...) void(0)
#else
#define ascendc_assert(test, ...) \
    (static_cast<bool>(test) ? void(0) : ascendsim::AssertionFailed(#test, ##__VA_ARGS__))
#endif
#define assert ascendc_assert

// A device build drops these, so their arguments need not even compile.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)

namespace AscendC {

using ::printf, ::PRINTF;

[[noreturn]] inline void Trap() {
    ascendsim::Call("debug.traps:trap");
    __builtin_trap();
}

template <typename T>
void DumpTensor(const ascendsim::AnyTensor<T>& tensor, uint32_t desc, uint32_t dumpSize,
                const ShapeInfo& info) {
    ascendsim::Call("debug.dumps:dump_shaped", tensor, desc, dumpSize,
                    ascendsim::Span(info.shape, info.shapeDim));
}

// Marks in the vendor's trace. Ours has every instruction with its line.
template <pipe_t pipe, uint16_t... index, typename... Index>
void MarkStamp(Index...) {
    ascendsim::Call("debug.traps:mark_stamp");
}

// The vendor's memory checker needs to be told where tensors end. Ours knows.
template <typename T>
void OOMCheckAddrRange(T*, uint64_t) {}

}  // namespace AscendC

template <typename T>
void asc_dump(T* input, uint32_t desc, uint32_t size) {
    if (!ascendsim_is_in_scope())
        return ascendsim::Call("debug.dumps:dump_tensor", input, desc, size);
    ascendsim_rehearse();
    ascendsim::Call(".registers:dump_ub", input, desc, size);
}

#define TRACE_START(...)
#define TRACE_STOP(...)
#define asc_dump_gm asc_dump
#define asc_dump_ubuf asc_dump
#define asc_dump_cbuf asc_dump
#define asc_dump_l1buf asc_dump

inline void asc_time_stamp(uint32_t descId) { AscendC::PrintTimeStamp(descId); }
inline void asc_prof_start() { AscendC::MetricsProfStart(); }
inline void asc_prof_stop() { AscendC::MetricsProfStop(); }
