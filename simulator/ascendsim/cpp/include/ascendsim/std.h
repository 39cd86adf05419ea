// AscendC::Std and the other type traits. Most are the standard library's own.
#pragma once

#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "types.h"

namespace AscendC::Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile,
    std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if,
    std::enable_if_t;
using std::declval, std::forward, std::move, std::index_sequence, std::make_index_sequence;
using std::forward_as_tuple, std::get, std::ignore, std::make_tuple, std::tie, std::tuple,
    std::tuple_element, std::tuple_size;
using std::is_array, std::is_array_v, std::is_class, std::is_class_v, std::is_union,
    std::is_union_v;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same,
    std::is_same_v;
using std::is_const, std::is_const_v, std::is_function, std::is_function_v, std::is_integral,
    std::is_integral_v;
using std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_rvalue_reference,
    std::is_rvalue_reference_v;
using std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_void,
    std::is_void_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t,
    std::remove_volatile, std::remove_volatile_t;
using std::remove_extent, std::remove_extent_t, std::remove_reference, std::remove_reference_t,
    std::tuple_size_v;

template <typename T>
using remove_cvref = std::remove_cv<remove_reference_t<T>>;
template <typename T>
using remove_cvref_t = typename remove_cvref<T>::type;
template <typename T, typename U>
using IsSame = is_same<T, U>;
template <size_t n>
using Int = integral_constant<size_t, n>;

template <typename T>
constexpr bool is_floating_point_v = ascendsim::kIsFloat<remove_cv_t<T>>;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <typename T, typename... Choices>
constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <typename T, typename... Choices>
struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};

template <typename T>
struct is_tuple : false_type {};
template <typename... Items>
struct is_tuple<tuple<Items...>> : true_type {};
template <typename T>
constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <typename...>
constexpr bool always_false_v = false;

template <typename T, typename U>
constexpr auto min(const T& a, const U& b) {
    return b < a ? b : a;
}

template <typename T, typename U>
constexpr auto max(const T& a, const U& b) {
    return a < b ? b : a;
}

template <typename T>
constexpr T abs(T value) {
    return value < T{} ? T(-value) : value;
}

template <typename T>
T sqrt(T value) {
    return static_cast<T>(std::sqrt(static_cast<double>(value)));
}

template <typename T, typename U>
constexpr auto ceil_division(const T& value, const U& unit) {
    return (value + unit - 1) / unit;
}

template <typename T, typename U>
constexpr auto ceil_align(const T& value, const U& unit) {
    return ceil_division(value, unit) * unit;
}

}  // namespace AscendC::Std

namespace AscendC {

using TrueType = std::true_type;
using FalseType = std::false_type;

template <typename T, T number>
using IntegralConstant = std::integral_constant<T, number>;

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool test, typename Then, typename Else>
struct Conditional : std::conditional<test, Then, Else> {};

// A list of types, as in SupportType<Tuple<T, U>, Tuple<half, float>>().
template <typename...>
struct Tuple {};

template <typename T, typename... Choices>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Choices...>;
}

template <typename T, int... sizes>
constexpr bool SupportBytes() {
    return ((sizeof(T) == sizes) || ...);
}

template <typename T>
struct SizeOfBits
    : std::integral_constant<
          uint32_t, Std::is_one_of_v<T, fp4x2_e2m1_t, fp4x2_e1m2_t> ? 4 : ascendsim::kBits<T>> {};

}  // namespace AscendC
