// Calls from C++ into Python: Call<Result>("module:function", arguments...).
//
// The module lies below ascendsim.api or, after a dot, below ascendsim.cpp. A type can be an
// argument if there is a Put for it.
#pragma once

#include <tuple>

#include "record.h"
#include "types.h"

#define ASCENDSIM_LIST(...) __VA_ARGS__
#define ASCENDSIM_INLINE inline __attribute__((always_inline))

namespace ascendsim {

struct Record {
    template <typename... W>
    void Add(W... more) {
        ((words[count++] = (uint64_t)more), ...);
    }

    template <typename... Fields>
    void Struct(const char* name, const Fields&... fields) {
        Add(kStruct, name, sizeof...(fields));
        (Put(*this, fields), ...);
    }

    size_t count = 0;
    uint64_t words[ASCENDSIM_RECORD_WORDS];
};

// A Python object that a call has returned. Number 0 is None.
struct Handle {
    explicit operator bool() const { return number; }
    uint64_t number = 0;
};

struct Bytes {
    const void* pointer;
    size_t size;
};

// An element that crosses the bridge bit for bit, as an unsigned number.
template <typename T>
struct Bits {
    T value;
};

template <typename T>
struct Type {};

template <typename Config>
inline constexpr Config Default{};

template <size_t n>
struct Words {
    uint64_t operator[](size_t i) const { return words[i]; }
    double Float(size_t i) const { return __builtin_bit_cast(double, words[i]); }
    uint64_t words[n];
};

template <typename... Items>
struct Tuple {
    explicit Tuple(Items... each) : items(each...) {}
    std::tuple<Items...> items;
};

// The first `count` items of an array, as a tuple.
template <typename T>
struct Span {
    Span(const T* items, size_t count) : items(items), count(count) {}
    const T* items;
    size_t count;
};

// An optional argument, which is None if it is left out.
template <typename T>
struct Maybe {
    Maybe() = default;
    Maybe(const T& value) : value(value), given(true) {}
    T value{};
    bool given = false;
};

template <typename T,
          typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T> || kIsFloat<T>>>
void Put(Record& record, const T& value) {
    if constexpr (kIsFloat<T>) {
        record.Add(kDouble, __builtin_bit_cast(uint64_t, static_cast<double>(value)));
    } else {
        record.Add(std::is_same_v<T, bool> ? kBool
                   : std::is_unsigned_v<T> ? kUnsigned
                                           : kSigned,
                   value);
    }
}

template <typename Word, int distinct>
void Put(Record& record, Opaque<Word, distinct> value) {
    record.Add(kUnsigned, value.bits);
}

inline void Put(Record& record, Int4 value) { record.Add(kSigned, int64_t{value}); }
inline void Put(Record& record, std::nullptr_t) { record.Add(kNone); }
inline void Put(Record& record, const char* text) { record.Add(kText, text); }
inline void Put(Record& record, char* text) { record.Add(kText, text); }
inline void Put(Record& record, Handle handle) { record.Add(kHandle, handle.number); }
inline void Put(Record& record, Bytes bytes) { record.Add(kBytes, bytes.pointer, bytes.size); }

template <typename T>
void Put(Record& record, Bits<T> bits) {
    uint64_t word = 0;
    __builtin_memcpy(&word, &bits.value, sizeof(T));
    record.Add(kUnsigned, word);
}

template <typename T>
void Put(Record& record, Type<T>) {
    record.Add(kType, TypeName<T>());
}

template <typename T>
void Put(Record& record, T* const& pointer) {
    record.Add(kPointer, TypeName<T>(), pointer, false);
}

template <typename T>
void Put(Record& record, const Span<T>& span) {
    if (record.count + 5 * span.count > ASCENDSIM_RECORD_WORDS) __builtin_trap();
    record.Add(kTuple, span.count);
    for (size_t i = 0; i < span.count; ++i) Put(record, span.items[i]);
}

template <typename T, size_t n, typename = std::enable_if_t<!std::is_same_v<T, char>>>
void Put(Record& record, const T (&items)[n]) {
    Put(record, Span(items, n));
}

template <typename... Items>
void Put(Record& record, const Tuple<Items...>& tuple) {
    record.Add(kTuple, sizeof...(Items));
    std::apply([&](const auto&... item) { (Put(record, item), ...); }, tuple.items);
}

template <typename T>
void Put(Record& record, const Maybe<T>& maybe) {
    maybe.given ? Put(record, maybe.value) : record.Add(kNone);
}

// The kernel pays for nothing inside it. Arguments come by value, so that the optimiser may keep
// the kernel's objects in registers across the call, as it would across an instruction.
template <typename Result = void, typename... Arguments>
__attribute__((noinline, nomerge)) Result Call(const char* target,
                                               Arguments... arguments) noexcept {
    constexpr bool is_number =
        std::is_integral_v<Result> || std::is_enum_v<Result> || kIsFloat<Result>;
    Record record;
    (Put(record, arguments), ...);
    const uint64_t* result = ascendsim_call(target, is_number, record.words, record.count);
    if constexpr (kIsFloat<Result>) {
        return static_cast<Result>(__builtin_bit_cast(double, result[1]));
    } else if constexpr (is_number || std::is_pointer_v<Result>) {
        return (Result)result[0];
    } else if constexpr (!std::is_void_v<Result>) {
        Result whole;
        __builtin_memcpy((void*)&whole, result, sizeof whole);
        return whole;
    }
}

[[noreturn]] ASCENDSIM_INLINE void Refuse(const char* name) {
    Call(".failures:refuse", name);
    __builtin_trap();
}

// A number of leading lanes, or words of bits with the low word first.
struct Mask {
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
    Mask(T length) : words{static_cast<uint64_t>(length)} {}
    template <typename T, std::enable_if_t<std::is_pointer_v<T>, int> = 0>
    Mask(const T& bits) : words{bits[0], bits[1]}, is_bits(true) {}
    // For 32-bit data, the array may have only one word.
    template <size_t n>
    Mask(const uint64_t (&bits)[n]) : words{bits[0], n > 1 ? bits[n > 1] : 0}, is_bits(true) {}
    uint64_t words[2];
    bool is_bits = false;
};

inline void Put(Record& record, const Mask& mask) {
    mask.is_bits ? Put(record, mask.words) : Put(record, mask.words[0]);
}

}  // namespace ascendsim
