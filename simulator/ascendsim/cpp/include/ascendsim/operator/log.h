// The log macros of host code. Errors are kept, to explain a function that fails.
#pragma once

#include "ascendsim/operator/contexts.h"
#include "ascendsim/operator/system_log.h"

namespace ascendsim::operators {

// Some compilers let a string object through `...`, and some projects count on that.
inline const char* Printable(const std::string& text) { return text.c_str(); }
template <typename T>
std::decay_t<const T> Printable(const T& value) {
    return value;
}

template <typename... Values>
void LogValues(const char* file, int line, const std::string& format, const Values&... values) {
    Log(file, line, format.c_str(), Printable(values)...);
}

template <typename T>
std::string Text(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        return std::to_string(value);
    } else {
        return value;
    }
}

}  // namespace ascendsim::operators

namespace Ops::Base {

inline std::string ToString(ge::DataType type) {
    return ge::TypeUtils::DataTypeToSerialString(type);
}
inline std::string ToString(ge::Format format) {
    return ge::TypeUtils::FormatToSerialString(format);
}
inline std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t i = 0; i < shape.GetDimNum(); ++i)
        text += (i ? ", " : "") + std::to_string(shape[i]);
    return "[" + text + "]";
}
inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

inline const char* GetOpInfo(const char* name) { return name ? name : "nil"; }
inline const char* GetOpInfo(const std::string& name) { return name.c_str(); }
inline const char* GetOpInfo(const gert::ExtendedKernelContext* context) {
    return context ? context->GetNodeName() : "nil";
}

}  // namespace Ops::Base

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define OP_LOGE(name, ...) ::ascendsim::operators::LogValues(__FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define OP_LOGW(...) static_cast<void>(0)
#define OP_LOGI OP_LOGW
#define OP_LOGD OP_LOGW
#define OP_EVENT OP_LOGW
#define D_OP_LOGE OP_LOGE
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGI OP_LOGW
#define D_OP_LOGD OP_LOGW
#define OpLogSub OP_LOGW
#define OpLogErrSub(module, level, ...) OP_LOGE(__VA_ARGS__)

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                            \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
                return ge::GRAPH_FAILED)

#define ASCENDSIM_INVALID(format, what, parameter, found, more)      \
    OP_LOGE(, format, ::ascendsim::operators::Text(parameter), what, \
            ::ascendsim::operators::Text(found), ::ascendsim::operators::Text(more))
#define ASCENDSIM_EXPECTED(what, name, ...) \
    ASCENDSIM_INVALID("%s has the %s %s, but should have %s", what, __VA_ARGS__)
#define ASCENDSIM_BECAUSE(what, name, ...) \
    ASCENDSIM_INVALID("%s has the %s %s: %s", what, __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_SHAPE(...) ASCENDSIM_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) ASCENDSIM_EXPECTED("number of dimensions", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) ASCENDSIM_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ASCENDSIM_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ASCENDSIM_EXPECTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) ASCENDSIM_EXPECTED("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ASCENDSIM_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) ASCENDSIM_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) ASCENDSIM_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ASCENDSIM_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) \
    ASCENDSIM_BECAUSE("number of dimensions", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) ASCENDSIM_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ASCENDSIM_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ASCENDSIM_BECAUSE("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON(...) \
    ASCENDSIM_BECAUSE("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ASCENDSIM_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON OP_LOGE_FOR_INVALID_VALUE_WITH_REASON
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) ASCENDSIM_BECAUSE("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT(name, input) \
    OP_LOGE(, "the input %s is missing", ::ascendsim::operators::Text(input))
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(name, parameter, reason) \
    OP_LOGE(, "%s is not valid: %s", parameter, reason)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(name, file, ...) \
    ASCENDSIM_BECAUSE("value", name, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON
