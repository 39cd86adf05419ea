// The shape helpers of `Ops::Base`: ready-made inference, and inputs that are read as numbers.
#pragma once

#include "ascendsim/operator/log.h"

namespace Ops::Base {

using namespace ge;

inline bool IsUnknownRank(const gert::Shape& shape) {
    return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) > 0;
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
    return axis == 0 || (int64_t(axis) >= -int64_t(rank) && int64_t(axis) < int64_t(rank));
}

template <typename T>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    const T* values = tensor->GetData<T>();
    OP_CHECK_IF(!values, OP_LOGE(, "the values of an input are needed, not only its shape"),
                return false);
    shape.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
    return true;
}

inline bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t index,
                               gert::Shape& shape) {
    const gert::Tensor* tensor = context->GetInputTensor(index);
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32:
            return GetValueToShape<int32_t>(tensor, shape);
        case ge::DT_UINT32:
            return GetValueToShape<uint32_t>(tensor, shape);
        case ge::DT_INT64:
        case ge::DT_UINT64:
            return GetValueToShape<int64_t>(tensor, shape);
        default:
            return false;
    }
}

template <typename T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t index, T& value) {
    gert::Shape values;
    if (!GetConstIntToShape(context, index, values) || values.IsScalar()) return false;
    value = static_cast<T>(values[0]);
    return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    size_t rank = 0;
    for (const gert::Shape* shape : shapes) rank = std::max(rank, shape->GetDimNum());
    gert::Shape joint;
    while (joint.GetDimNum() < rank) joint.AppendDim(1);
    for (const gert::Shape* shape : shapes) {
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
            int64_t size = (*shape)[axis], &so_far = joint[rank - shape->GetDimNum() + axis];
            OP_CHECK_IF(size != 1 && so_far != 1 && size != so_far,
                        OP_LOGE(, "the shapes %s do not broadcast", ToString(shapes)),
                        return false);
            if (size != 1) so_far = size;
        }
    }
    *result = joint;
    return true;
}
inline bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    return BroadcastShape({left, right}, result);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputs; ++i) {
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(i));
        shapes.push_back(context->GetInputShape(i));
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS
                                                              : ge::GRAPH_FAILED;
}
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
    return InferShape4Broadcast(context, 2);
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(0));
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        *context->GetOutputShape(i) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

template <typename T>
ge::graphStatus ReduceAxes(const gert::Shape& shape, const T* axes, int32_t count, bool keep,
                           gert::Shape* result) {
    const int64_t rank = shape.GetDimNum();
    std::set<int64_t> reduced;
    for (int32_t i = 0; i < count; ++i) {
        const int64_t axis = axes[i];
        OP_CHECK_IF(!CheckAxisBounds(rank, axis),
                    OP_LOGE(, "the shape %s has no axis %ld", ToString(shape), axis),
                    return ge::GRAPH_FAILED);
        reduced.insert(axis < 0 ? axis + rank : axis);
    }
    gert::Shape rest;
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (keep || !reduced.count(axis)) rest.AppendDim(reduced.count(axis) ? 1 : shape[axis]);
    }
    *result = rest;
    return ge::GRAPH_SUCCESS;
}
template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                       gert::Shape* result) {
    return ReduceAxes(*shape, axes, count, true, result);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                          gert::Shape* result) {
    return ReduceAxes(*shape, axes, count, false, result);
}
template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count,
                           bool keep, gert::Shape* result) {
    return ReduceAxes(*shape, axes->GetData<T>(), count, keep, result);
}

// The second input lists the axes, and the first attribute says whether they are kept.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    gert::Shape axes;
    const bool* keep = context->GetAttrs()->GetBool(0);
    if (!keep || !GetConstIntToShape(context, 1, axes)) return ge::GRAPH_FAILED;
    return ReduceAxes(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), *keep,
                      context->GetOutputShape(0));
}

}  // namespace Ops::Base
