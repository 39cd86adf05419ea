// OpDef and OP_ADD: an operator's inputs, outputs and attributes, and the chips that it runs on.
//
// What fills maps and deques is in driver.cpp: inline, it would take every project a second to
// compile.
#pragma once

#include <deque>

#include "ascendsim/operator/registry.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class InitValueType { INIT_VALUE_UINT64_T, INIT_VALUE_DEFAULT };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class ScalarType {
    UINT64,
    INT64,
    UINT32,
    INT32,
    UINT16,
    INT16,
    UINT8,
    INT8,
    FLOAT32,
    FLOAT16,
    INVALID_DTYPE
};

struct ScalarVar {
    ScalarVar() = default;
    template <typename T>
    ScalarVar(ScalarType, T number) : value(number) {}

    double value = 0;
};

#define ASCENDSIM_SETTER(signature, ...) \
    auto& signature {                    \
        __VA_ARGS__;                     \
        return *this;                    \
    }

struct OpParamDef {
    ASCENDSIM_SETTER(ParamType(Option value), option = value)
    ASCENDSIM_SETTER(DataType(std::vector<ge::DataType> list), types.swap(list))
    ASCENDSIM_SETTER(DataTypeList(std::vector<ge::DataType> list), types.swap(list);
                     any_type = true)
    ASCENDSIM_SETTER(Format(std::vector<ge::Format> list), formats.swap(list))
    ASCENDSIM_SETTER(FormatList(std::vector<ge::Format> list), formats.swap(list);
                     any_format = true)
    ASCENDSIM_SETTER(Follow(const char* input, FollowType what = FollowType::ALL), leader = input;
                     follows = what)
    ASCENDSIM_SETTER(InitValue(uint64_t value), initial = {double(value)})
    ASCENDSIM_SETTER(InitValue(const ScalarVar& scalar), initial = {scalar.value})
    auto& InitValue(const std::vector<ScalarVar>& for_each_type) {
        initial.clear();
        for (const ScalarVar& scalar : for_each_type) initial.push_back(scalar.value);
        return *this;
    }
    ASCENDSIM_SETTER(OutputShapeDependOnCompute(), shape_comes_from_kernel = true)
    ASCENDSIM_SETTER(UnknownShapeFormat(std::vector<ge::Format>), )
    ASCENDSIM_SETTER(UnknownShapeFormatList(std::vector<ge::Format>), )
    ASCENDSIM_IGNORED(DataTypeForBinQuery)
    ASCENDSIM_IGNORED(FormatForBinQuery)
    ASCENDSIM_IGNORED(AutoContiguous)
    ASCENDSIM_IGNORED(IgnoreContiguous)
    ASCENDSIM_IGNORED(ValueDepend)
    ASCENDSIM_IGNORED(Scalar)
    ASCENDSIM_IGNORED(ScalarList)
    ASCENDSIM_IGNORED(To)
    ASCENDSIM_IGNORED(Version)
    ASCENDSIM_IGNORED(Comment)

    std::string name;
    Option option = REQUIRED;
    // The i-th types and formats of all parameters go together, unless `any_` says otherwise.
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    bool any_type = false, any_format = false;
    std::string leader;
    FollowType follows = FollowType::ALL;
    std::vector<double> initial;
    bool shape_comes_from_kernel = false;
};

}  // namespace ops

namespace ascendsim::operators {

std::string Json(bool value);
std::string Json(int64_t value);
std::string Json(double value);
std::string Json(const std::string& text);
inline std::string Json(const char* text) { return Json(std::string(text)); }

template <typename T>
std::string Json(const std::vector<T>& items) {
    std::string text;
    for (const T& item : items) text += (text.empty() ? "" : ",") + Json(item);
    return "[" + text + "]";
}

}  // namespace ascendsim::operators

namespace ops {

struct OpAttrDef {
#define ASCENDSIM_ATTRIBUTE(Kind, Type)    \
    ASCENDSIM_SETTER(Kind(), kind = #Kind) \
    ASCENDSIM_SETTER(Kind(Type value), kind = #Kind; preset = ascendsim::operators::Json(value))
    ASCENDSIM_ATTRIBUTE(Bool, bool)
    ASCENDSIM_ATTRIBUTE(Int, int64_t)
    ASCENDSIM_ATTRIBUTE(Float, float)
    ASCENDSIM_ATTRIBUTE(String, const char*)
    ASCENDSIM_ATTRIBUTE(ListBool, std::vector<bool>)
    ASCENDSIM_ATTRIBUTE(ListInt, std::vector<int64_t>)
    ASCENDSIM_ATTRIBUTE(ListFloat, std::vector<float>)
    ASCENDSIM_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>)
#undef ASCENDSIM_ATTRIBUTE
    ASCENDSIM_SETTER(AttrType(Option value), option = value)
    ASCENDSIM_IGNORED(Version)
    ASCENDSIM_IGNORED(Comment)

    std::string name, kind = "Int";
    std::string preset = "null";  // the default value, as JSON
    Option option = REQUIRED;
};

// What differs on one family of chips. Its inputs and outputs replace those of the same name.
struct OpAICoreConfig {
    OpAICoreConfig(const char* chip = "");
    OpAICoreConfig(const OpAICoreConfig&);
    OpAICoreConfig& operator=(const OpAICoreConfig&);
    ~OpAICoreConfig();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
    ASCENDSIM_IGNORED(DynamicCompileStaticFlag)
    ASCENDSIM_IGNORED(DynamicFormatFlag)
    ASCENDSIM_IGNORED(DynamicRankSupportFlag)
    ASCENDSIM_IGNORED(DynamicShapeSupportFlag)
    ASCENDSIM_IGNORED(NeedCheckSupportFlag)
    ASCENDSIM_IGNORED(PrecisionReduceFlag)

    std::deque<OpParamDef> inputs, outputs;
    std::map<std::string, std::string> settings;
};

struct OpAICoreDef {
    ASCENDSIM_SETTER(SetTiling(gert::OpImplKernelRegistry::TilingKernelFunc function),
                     tile = function)
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {});
    ASCENDSIM_IGNORED(SetCheckSupport)
    ASCENDSIM_IGNORED(SetOpSelectFormat)
    ASCENDSIM_IGNORED(SetOpSupportInfo)
    ASCENDSIM_IGNORED(SetOpSpecInfo)
    ASCENDSIM_IGNORED(SetParamGeneralize)
    ASCENDSIM_IGNORED(LaunchWithZeroEleOutputTensors)

    gert::OpImplKernelRegistry::TilingKernelFunc tile = nullptr;
    std::map<std::string, OpAICoreConfig> configs;
};

class OpDef {
public:
    explicit OpDef(const char* name);
    virtual ~OpDef();

    OpParamDef& Input(const char* name) { return defined_.common.Input(name); }
    OpParamDef& Output(const char* name) { return defined_.common.Output(name); }
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return defined_.core; }
    ASCENDSIM_SETTER(SetInferShape(gert::OpImplKernelRegistry::InferShapeKernelFunc function),
                     defined_.functions.infer_shape = function)
    ASCENDSIM_SETTER(SetInferDataType(gert::OpImplKernelRegistry::InferDataTypeKernelFunc function),
                     defined_.functions.infer_type = function)
    ASCENDSIM_IGNORED(SetInferShapeRange)
    ASCENDSIM_IGNORED(FormatMatchMode)
    ASCENDSIM_IGNORED(EnableFallBack)
    ASCENDSIM_IGNORED(Comment)

    struct {
        OpAICoreConfig common;
        std::deque<OpAttrDef> attrs;
        OpAICoreDef core;
        ascendsim::operators::Functions functions;
    } defined_;
};

#undef ASCENDSIM_SETTER

}  // namespace ops

namespace ascendsim::operators {

// Only the means to make the definition is kept, so that no user code runs while a library loads.
bool AddDefinition(const char* name, ops::OpDef* (*make)(const char*));
bool AddConfig(const char* name, const char* chip, ops::OpAICoreConfig (*make)());

}  // namespace ascendsim::operators

#define OP_ADD(Definition, ...)                                     \
    ASCENDSIM_REGISTRATION = ::ascendsim::operators::AddDefinition( \
        #Definition, [](const char* name) -> ::ops::OpDef* { return new Definition(name); })
#define REGISTER_OP_AICORE_CONFIG(name, chip, ...) \
    ASCENDSIM_REGISTRATION = ::ascendsim::operators::AddConfig(#name, #chip, __VA_ARGS__)
