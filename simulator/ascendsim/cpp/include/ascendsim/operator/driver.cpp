// Linked with a project's host code. It answers the requests of host.py, in JSON.

#include "ascendsim/operator/definition.h"
#include "ascendsim/operator/log.h"
#include "ascendsim/operator/tiling_data.h"

namespace ascendsim::operators {

namespace {

struct Registry {
    std::map<std::string, ops::OpDef* (*)(const char*)> definitions;
    std::map<std::string, std::map<std::string, ops::OpAICoreConfig (*)()>> configs;
    std::map<std::string, Functions> functions;
    std::vector<std::string> errors;  // as JSON
};

// Made at its first use, which may come before this file's own initialisers.
Registry& Registered() {
    static Registry registry;
    return registry;
}

template <typename Items, typename Convert>
std::string List(const Items& items, Convert convert) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + convert(item);
    return "[" + text + "]";
}

std::string List(const std::vector<std::string>& items) {
    return List(items, [](const std::string& item) { return item; });
}

std::string Object(const std::map<std::string, std::string>& members) {
    const std::string list =
        List(members, [](const auto& member) { return Json(member.first) + ":" + member.second; });
    return "{" + list.substr(1, list.size() - 2) + "}";
}

std::string Number(uint64_t value) { return std::to_string(value); }

std::string Describe(const ops::OpParamDef& parameter) {
    const bool follows = !parameter.leader.empty();
    const auto leader = [&](ops::FollowType what) {
        const bool does = parameter.follows == what || parameter.follows == ops::FollowType::ALL;
        return Json(follows && does ? parameter.leader : "");
    };
    return Object({{"name", Json(parameter.name)},
                   {"optional", Json(parameter.option == ops::OPTIONAL)},
                   {"dynamic", Json(parameter.option == ops::DYNAMIC)},
                   {"types", List(parameter.types, Number)},
                   {"formats", List(parameter.formats, Number)},
                   {"any_type", Json(parameter.any_type)},
                   {"any_format", Json(parameter.any_format)},
                   {"type_from", leader(ops::FollowType::DTYPE)},
                   {"shape_from", leader(ops::FollowType::SHAPE)},
                   {"initial", Json(parameter.initial)},
                   {"shape_comes_from_kernel", Json(parameter.shape_comes_from_kernel)}});
}

std::string Describe(const ops::OpAICoreConfig& config) {
    const auto describe = [](const ops::OpParamDef& parameter) { return Describe(parameter); };
    std::map<std::string, std::string> settings;
    for (const auto& [key, value] : config.settings) settings[key] = Json(value);
    return Object({{"inputs", List(config.inputs, describe)},
                   {"outputs", List(config.outputs, describe)},
                   {"settings", Object(settings)}});
}

std::string Describe(const ops::OpAttrDef& attribute) {
    return Object({{"name", Json(attribute.name)},
                   {"kind", Json(attribute.kind)},
                   {"required", Json(attribute.option == ops::REQUIRED)},
                   {"default", attribute.preset}});
}

// Adds the struct after those that it holds. The library's own structs are known to kernels.
void AddStruct(optiling::TilingDef& definition, std::vector<std::string>& structs) {
    const std::string fields = List(definition.GetFieldInfo(), [&](const auto& field) {
        if (optiling::TilingDef* nested = definition.Nested(field)) AddStruct(*nested, structs);
        return List({Json(field.type), Json(field.name), Number(field.count), Json(!!field.save)});
    });
    structs.push_back(
        List({Json(definition.GetTilingClassName()), fields, Json(definition.file_)}));
}

std::string Define(const std::string& name) {
    Registry& registry = Registered();
    if (registry.definitions.count(name) == 0) return "null";
    const std::unique_ptr<ops::OpDef> definition(registry.definitions[name](name.c_str()));
    auto& defined = definition->defined_;

    Functions& functions = registry.functions[name];
    if (defined.functions.infer_shape) functions.infer_shape = defined.functions.infer_shape;
    if (defined.functions.infer_type) functions.infer_type = defined.functions.infer_type;
    if (defined.core.tile) functions.tile = defined.core.tile;

    std::map<std::string, std::string> configs, classes;
    for (const auto& [chip, make] : registry.configs[name]) defined.core.configs[chip] = make();
    for (const auto& [chip, config] : defined.core.configs) configs[chip] = Describe(config);
    std::vector<std::string> structs;
    for (const TilingClass* each = TilingClass::last; each; each = each->previous) {
        classes.emplace(each->key, Json(each->instance().GetTilingClassName()));
        AddStruct(each->instance(), structs);
    }
    return Object(
        {{"common", Describe(defined.common)},
         {"configs", Object(configs)},
         {"attributes", List(defined.attrs, [](const auto& each) { return Describe(each); })},
         {"infers_shapes", Json(!!functions.infer_shape)},
         {"infers_types", Json(!!functions.infer_type)},
         {"tiles", Json(!!functions.tile)},
         {"tiling_classes", Object(classes)},
         {"structs", List(structs)}});
}

// A request is a series of 64-bit words. Bytes come as their count and then in whole words.
class Request {
public:
    explicit Request(const void* words) : next_(static_cast<const uint64_t*>(words)) {}

    uint64_t Word() { return *next_++; }
    std::string Text() {
        const size_t size = Word();
        const std::string text(reinterpret_cast<const char*>(next_), size);
        next_ += (size + 7) / 8;
        return text;
    }

    const gert::ComputeNodeInfo& Node(const std::string& name) {
        node_.name = name;
        for (size_t left = Word(); left--;) {
            const std::string section = Text(), key = Text();
            fe::PlatFormInfos::Current().sections[section][key] = Text();
        }
        ReadOperands(node_.inputs);
        ReadOperands(node_.outputs);
        for (size_t left = Word(); left--;) node_.attrs.pointers.push_back(Attribute());
        return node_;
    }

private:
    void ReadOperands(gert::Operands& operands) {
        for (size_t left = Word(); left--;) {
            operands.declared.push_back({operands.tensors.size(), Word()});
            for (size_t i = 0; i < operands.declared.back().count; ++i) {
                gert::Tensor& tensor = operands.tensors.emplace_back();
                tensor.type = static_cast<ge::DataType>(Word());
                tensor.layout = static_cast<ge::Format>(Word());
                tensor.data = reinterpret_cast<const void*>(Word());
                for (size_t rank = Word(); rank--;) tensor.shape.MutableShape().AppendDim(Word());
                tensor.shape.MutableStorageShape() = tensor.shape.GetShape();
            }
        }
    }

    // How deep its lists go, and then its rows. A single value is a row of one.
    const void* Attribute() {
        const uint64_t depth = Word();
        auto& rows = attributes_.emplace_back().rows;
        for (size_t left = Word(); left--;) {
            const size_t count = Word();
            const std::string bytes = Text();
            rows.push_back({count, {bytes.begin(), bytes.end()}});
            rows.back().bytes.resize(bytes.size() + 8);  // ends a string, and allows a wider read
        }
        if (depth == 2) return &attributes_.back();
        return depth == 1 ? &rows[0] : rows[0].GetData();
    }

    const uint64_t* next_;
    gert::ComputeNodeInfo node_;
    std::deque<gert::ContinuousVectorVector> attributes_;
};

std::string InferShapes(const Functions& functions, const gert::ComputeNodeInfo& node) {
    gert::InferShapeContext context(node);
    if (functions.infer_shape(&context) != ge::GRAPH_SUCCESS) return "null";
    return List(node.outputs.tensors, [](const gert::Tensor& tensor) {
        return Ops::Base::ToString(tensor.GetOriginShape());
    });
}

std::string InferTypes(const Functions& functions, const gert::ComputeNodeInfo& node) {
    gert::InferDataTypeContext context(node);
    if (functions.infer_type(&context) != ge::GRAPH_SUCCESS) return "null";
    return List(node.outputs.tensors,
                [](const gert::Tensor& tensor) { return Number(tensor.type); });
}

std::string Tile(const Functions& functions, const gert::ComputeNodeInfo& node) {
    const auto info = functions.parse ? functions.make_compile_info() : nullptr;
    gert::TilingParseContext parsing(node, info.get());
    if (functions.parse && functions.parse(&parsing) != ge::GRAPH_SUCCESS) return "null";
    gert::TilingContext context(node, info.get());
    if (functions.tile(&context) != ge::GRAPH_SUCCESS) return "null";

    const gert::TilingData& data = *context.GetRawTilingData();
    const auto* bytes = static_cast<const uint8_t*>(data.GetData());
    const size_t size = std::min(data.GetDataSize(), data.GetCapacity());
    return Object({{"key", Number(context.GetTilingKey())},
                   {"blocks", Number(context.GetBlockDim())},
                   {"workspace_bytes", Number(context.GetWorkspaceSizes(1)[0])},
                   {"data", List(std::vector<uint8_t>(bytes, bytes + size), Number)}});
}

std::string Answer(Request request) {
    const std::string step = request.Text(), name = request.Text();
    if (step == "define") return Define(name);
    const auto run = step == "shapes" ? InferShapes : step == "types" ? InferTypes : Tile;
    return run(FunctionsOf(name.c_str()), request.Node(name));
}

}  // namespace

std::string Json(bool value) { return value ? "true" : "false"; }
std::string Json(int64_t value) { return std::to_string(value); }

std::string Json(double value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
    char text[32];
    std::snprintf(text, sizeof text, "%.17g", value);
    return text;
}

std::string Json(const std::string& text) {
    std::string quoted = "\"";
    for (char each : text) {
        if (each == '"' || each == '\\') quoted += '\\';
        quoted += each;
    }
    return quoted + '"';
}

Functions& FunctionsOf(const char* name) { return Registered().functions[name]; }

bool AddDefinition(const char* name, ops::OpDef* (*make)(const char*)) {
    return Registered().definitions.emplace(name, make).second;
}

bool AddConfig(const char* name, const char* chip, ops::OpAICoreConfig (*make)()) {
    return Registered().configs[name].emplace(chip, make).second;
}

void Log(const char* file, int line, const char* format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    std::vsnprintf(message, sizeof message, format, values);
    va_end(values);
    Registered().errors.push_back(List({Json(file), Number(line), Json(message)}));
}

}  // namespace ascendsim::operators

namespace ops {

// The item of that name, which is added at the first mention.
template <typename T>
static T& Named(std::deque<T>& items, const char* name) {
    for (T& item : items) {
        if (item.name == name) return item;
    }
    items.emplace_back().name = name;
    return items.back();
}

OpAICoreConfig::OpAICoreConfig(const char*) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig&) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig&) = default;
OpAICoreConfig::~OpAICoreConfig() = default;
OpParamDef& OpAICoreConfig::Input(const char* name) { return Named(inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return Named(outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
    settings[key] = value;
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config) {
    configs[chip] = config;
    return *this;
}

OpDef::OpDef(const char*) {}
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return Named(defined_.attrs, name); }

}  // namespace ops

extern "C" int ascendsim_host_operator(const void* request, const char** reply) {
    using namespace ascendsim::operators;
    static std::string text;
    Registered().errors.clear();
    const std::string answer = Answer(Request(request));
    text = List({answer, List(Registered().errors)});
    *reply = text.c_str();
    return 0;
}
