// A shape with its strides, as tuples.
#pragma once

#include "ascendsim/std.h"

namespace AscendC {

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;
template <typename... Sizes>
using Stride = Std::tuple<Sizes...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
    return {sizes...};
}

template <typename... Sizes>
constexpr Stride<Sizes...> MakeStride(const Sizes&... sizes) {
    return {sizes...};
}

template <typename ShapeType, typename StrideType>
struct Layout {
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
        : shape(shape), stride(stride) {}
    constexpr const ShapeType& GetShape() const { return shape; }
    constexpr const StrideType& GetStride() const { return stride; }

    ShapeType shape;
    StrideType stride;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape,
                                                   const StrideType& stride) {
    return {shape, stride};
}

}  // namespace AscendC
