// A shape with its strides, as tuples, and the offset of a coordinate in it.
#pragma once

#include "ascendsim/std.h"

namespace AscendC {

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;
template <typename... Sizes>
using Stride = Std::tuple<Sizes...>;
template <typename... Sizes>
using Coord = Std::tuple<Sizes...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
    return {sizes...};
}

template <typename... Sizes>
constexpr Stride<Sizes...> MakeStride(const Sizes&... sizes) {
    return {sizes...};
}

template <typename... Sizes>
constexpr Coord<Sizes...> MakeCoord(const Sizes&... sizes) {
    return {sizes...};
}

}  // namespace AscendC

namespace ascendsim {

template <typename ShapeType>
constexpr int64_t ElementsOf(const ShapeType& shape) {
    if constexpr (AscendC::Std::is_tuple_v<ShapeType>)
        return std::apply([](const auto&... axes) { return (ElementsOf(axes) * ... * 1); }, shape);
    else
        return shape;
}

// One number for several axes counts through them, the first axis fastest.
template <size_t axis, typename CoordType, typename ShapeType, typename StrideType>
constexpr int64_t OffsetOf(const CoordType& coord, const ShapeType& shape,
                           const StrideType& stride) {
    if constexpr (!AscendC::Std::is_tuple_v<ShapeType>) {
        return int64_t(coord) * stride;
    } else if constexpr (axis == std::tuple_size_v<ShapeType>) {
        return 0;
    } else if constexpr (AscendC::Std::is_tuple_v<CoordType>) {
        return OffsetOf<0>(std::get<axis>(coord), std::get<axis>(shape), std::get<axis>(stride)) +
               OffsetOf<axis + 1>(coord, shape, stride);
    } else {
        int64_t size = ElementsOf(std::get<axis>(shape));
        int64_t own = axis + 1 == std::tuple_size_v<ShapeType> ? coord : coord % size;
        return OffsetOf<0>(own, std::get<axis>(shape), std::get<axis>(stride)) +
               OffsetOf<axis + 1>(coord / size, shape, stride);
    }
}

}  // namespace ascendsim

namespace AscendC {

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
    return ascendsim::OffsetOf<0>(coord, shape, stride);
}

template <typename ShapeType, typename StrideType>
struct Layout {
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
        : shape(shape), stride(stride) {}
    constexpr const ShapeType& GetShape() const { return shape; }
    constexpr const StrideType& GetStride() const { return stride; }
    constexpr int64_t GetSize() const { return ascendsim::ElementsOf(shape); }
    template <typename CoordType>
    constexpr auto operator()(const CoordType& coord) const {
        return Crd2Idx(coord, shape, stride);
    }

    ShapeType shape;
    StrideType stride;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape,
                                                   const StrideType& stride) {
    return {shape, stride};
}

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout) {
    return layout(coord);
}

}  // namespace AscendC
