// The graph engine's plain types: statuses, data types and formats.
#pragma once

// Operator projects count on CANN's headers to bring these in.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ascendsim/operator/codes.h"
#include "securec.h"

#define OPBASE_API
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331650;
constexpr graphStatus GRAPH_NULL_PTR = 50331659;
constexpr Status SUCCESS = GRAPH_SUCCESS;
constexpr Status FAILED = GRAPH_FAILED;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
inline const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

#define ASCENDSIM_ENUMERATOR(name, number, ...) name = number,
enum DataType { ASCENDSIM_DATA_TYPES(ASCENDSIM_ENUMERATOR) };
enum Format { ASCENDSIM_FORMATS(ASCENDSIM_ENUMERATOR) };
#undef ASCENDSIM_ENUMERATOR

// The size of a type that is no whole number of bytes is given as this plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int GetSizeByDataType(DataType type) {
    int bits = 0;
#define ASCENDSIM_BITS(name, number, width) bits = type == name ? width : bits;
    ASCENDSIM_DATA_TYPES(ASCENDSIM_BITS)
#undef ASCENDSIM_BITS
    if (bits == 0) return -1;
    return bits % 8 == 0 ? bits / 8 : kDataTypeSizeBitOffset + bits;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    const int size = GetSizeByDataType(type);
    if (count < 0 || size < 0) return -1;
    if (size < kDataTypeSizeBitOffset) return count * size;
    return (count * (size - kDataTypeSizeBitOffset) + 7) / 8;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xFFFF; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        const int size = GetSizeByDataType(type);
        if (size > 0) length = size;
        return size > 0;
    }
#define ASCENDSIM_NAME(name, ...) \
    if (value == name) return #name;
    static std::string DataTypeToSerialString(DataType value) {
        ASCENDSIM_DATA_TYPES(ASCENDSIM_NAME)
        return "DT_UNDEFINED";
    }
    static std::string FormatToSerialString(Format value) {
        return FormatName(value) + sizeof("FORMAT");
    }
    static AscendString DataTypeToAscendString(DataType value) {
        return DataTypeToSerialString(value).c_str();
    }
    static AscendString FormatToAscendString(Format value) {
        return FormatToSerialString(value).c_str();
    }

private:
    static const char* FormatName(Format value) {
        ASCENDSIM_FORMATS(ASCENDSIM_NAME)
        return "FORMAT_RESERVED";
    }
#undef ASCENDSIM_NAME
};

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    graphStatus SetDim(size_t index, int64_t size) {
        if (index >= dims_.size()) return GRAPH_FAILED;
        dims_[index] = size;
        return GRAPH_SUCCESS;
    }
    int64_t GetShapeSize() const {
        int64_t count = !dims_.empty();
        for (int64_t size : dims_) count *= size;
        return count;
    }

private:
    std::vector<int64_t> dims_;
};

// What a graph's selection callbacks take. An operator that is called alone never runs those.
class Operator;

}  // namespace ge
