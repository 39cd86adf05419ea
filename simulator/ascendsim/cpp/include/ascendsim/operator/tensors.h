// Shapes, tensors and attributes, as shape inference and tiling functions see them.
#pragma once

#include "ascendsim/operator/graph_types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& sizes) {
        for (int64_t size : sizes) AppendDim(size);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const {
        return axis < kMaxDimNum ? sizes_[axis] : kInvalidDimValue;
    }
    void SetDim(size_t axis, int64_t size) {
        if (axis >= kMaxDimNum) return;
        sizes_[axis] = size;
        rank_ = std::max(rank_, axis + 1);
    }
    Shape& AppendDim(int64_t size) {
        SetDim(rank_, size);
        return *this;
    }
    int64_t GetShapeSize() const {
        int64_t count = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(count, sizes_[axis], &count)) return kInvalidDimValue;
        }
        return count;
    }
    const int64_t& operator[](size_t axis) const { return sizes_[axis]; }
    int64_t& operator[](size_t axis) { return sizes_[axis]; }
    bool operator==(const Shape& other) const {
        return rank_ == other.rank_ && std::memcmp(sizes_, other.sizes_, 8 * rank_) == 0;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t sizes_[kMaxDimNum] = {};
};

struct Stride : Shape {
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin,
                 const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

template <typename T>
class Range {
public:
    Range(T* low = nullptr, T* high = nullptr) : low_(low), high_(high) {}
    T* GetMin() const { return low_; }
    T* GetMax() const { return high_; }
    void SetMin(T* low) { low_ = low; }
    void SetMax(T* high) { high_ = high; }

private:
    T *low_, *high_;
};
using ShapeRange = Range<Shape>;

// Tensors are stored as they are given, so the origin format is the storage format.
struct StorageFormat {
    ge::Format GetOriginFormat() const { return layout; }
    ge::Format GetStorageFormat() const { return layout; }

    ge::Format layout = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc : StorageFormat {
    ge::DataType GetDataType() const { return type; }
    void SetDataType(ge::DataType value) { type = value; }
    const StorageFormat& GetFormat() const { return *this; }

    ge::DataType type = ge::DT_UNDEFINED;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct Tensor : CompileTimeTensorDesc {
    const StorageShape& GetShape() const { return shape; }
    const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
    TensorPlacement GetPlacement() const { return data ? kOnHost : kOnDeviceHbm; }
    const void* GetAddr() const { return data; }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(data);
    }

    StorageShape shape;
    const void* data = nullptr;
};

struct ContinuousVector {
    size_t GetSize() const { return count; }
    size_t GetCapacity() const { return count; }
    const void* GetData() const { return bytes.data(); }
    void* MutableData() { return bytes.data(); }

    size_t count = 0;
    std::vector<char> bytes;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return reinterpret_cast<const T*>(bytes.data()); }
    T* MutableData() { return reinterpret_cast<T*>(bytes.data()); }
};

struct ContinuousVectorVector {
    size_t GetSize() const { return rows.size(); }
    const ContinuousVector* Get(size_t index) const {
        return index < rows.size() ? &rows[index] : nullptr;
    }

    std::vector<ContinuousVector> rows;
};

struct RuntimeAttrs {
    size_t GetAttrNum() const { return pointers.size(); }
    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < pointers.size() ? static_cast<const T*>(pointers[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

    std::vector<const void*> pointers;
};

}  // namespace gert
