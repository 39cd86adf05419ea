// What shape inference, type inference and tiling functions are given: views of one call.
#pragma once

#include "ascendsim/operator/platform.h"
#include "ascendsim/operator/tensors.h"

namespace gert {

// Where the tensors of one declared input or output lie among all that were passed.
struct AnchorInstanceInfo {
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }

    size_t start = 0, count = 0;
};

// The inputs or the outputs of a call. An omitted one has no tensor, and a dynamic one has many.
struct Operands {
    Tensor* At(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
    const AnchorInstanceInfo* Declared(size_t index) const {
        return index < declared.size() ? &declared[index] : nullptr;
    }
    Tensor* At(size_t declared_index, size_t instance) {
        const AnchorInstanceInfo* info = Declared(declared_index);
        return info && instance < info->count ? &tensors[info->start + instance] : nullptr;
    }

    std::vector<Tensor> tensors;
    std::vector<AnchorInstanceInfo> declared;
};

struct ComputeNodeInfo {
    const char* GetNodeType() const { return name.c_str(); }
    const char* GetNodeName() const { return name.c_str(); }
    size_t GetInputsNum() const { return inputs.tensors.size(); }
    size_t GetOutputsNum() const { return outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return outputs.declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t i) const { return inputs.Declared(i); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t i) const { return outputs.Declared(i); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t i) const { return inputs.At(i); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t i) const { return outputs.At(i); }
    const RuntimeAttrs* GetAttrs() const { return &attrs; }

    std::string name;
    mutable Operands inputs, outputs;
    RuntimeAttrs attrs;
};

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node_; }
    const char* GetNodeType() const { return node_.GetNodeType(); }
    const char* GetNodeName() const { return node_.GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return node_.GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t i) const {
        return node_.GetInputInstanceInfo(i);
    }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t i) const {
        return node_.GetOutputInstanceInfo(i);
    }

// An input is found by its place among the tensors passed, or by its place in the definition.
#define ASCENDSIM_INPUT_GETTERS(Result, What, convert)                                    \
    Result GetInput##What(size_t i) const { return convert(node_.inputs.At(i)); }         \
    Result GetOptionalInput##What(size_t i) const { return GetDynamicInput##What(i, 0); } \
    Result GetRequiredInput##What(size_t i) const { return GetDynamicInput##What(i, 0); } \
    Result GetDynamicInput##What(size_t i, size_t instance) const {                       \
        return convert(node_.inputs.At(i, instance));                                     \
    }

    ASCENDSIM_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
    ASCENDSIM_INPUT_GETTERS(const Tensor*, Tensor, )
    const CompileTimeTensorDesc* GetOutputDesc(size_t i) const { return node_.outputs.At(i); }

protected:
    const ComputeNodeInfo& node_;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    ASCENDSIM_INPUT_GETTERS(const Shape*, Shape, ShapeOf)
    Shape* GetOutputShape(size_t i) { return ShapeOf(node_.outputs.At(i)); }

private:
    static Shape* ShapeOf(Tensor* tensor) {
        return tensor ? &tensor->shape.MutableOriginShape() : nullptr;
    }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    ASCENDSIM_INPUT_GETTERS(ge::DataType, DataType, TypeOf)
    ge::DataType GetOutputDataType(size_t i) const { return TypeOf(node_.outputs.At(i)); }
    ge::graphStatus SetOutputDataType(size_t i, ge::DataType type) {
        Tensor* output = node_.outputs.At(i);
        if (output) output->type = type;
        return output ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }

private:
    static ge::DataType TypeOf(const Tensor* tensor) {
        return tensor ? tensor->type : ge::DT_UNDEFINED;
    }
};

// Only a graph with unknown sizes infers ranges, so this context is declared and never made.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    InferShapeRangeContext() = delete;
    ASCENDSIM_INPUT_GETTERS(const ShapeRange*, ShapeRange, None<ShapeRange>)
    ASCENDSIM_INPUT_GETTERS(const Range<Tensor>*, TensorRange, None<Range<Tensor>>)
    ShapeRange* GetOutputShapeRange(size_t) { return nullptr; }

private:
    template <typename T>
    static T* None(const Tensor*) {
        return nullptr;
    }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ComputeNodeInfo& node, void* info)
        : ExtendedKernelContext(node), compile_info_(info) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::Current(); }
    const char* GetCompiledJson() const { return "{}"; }
    template <typename T>
    T* GetCompiledInfo() const {
        return static_cast<T*>(compile_info_);
    }

private:
    void* compile_info_;
};

class TilingData {
public:
    size_t GetCapacity() const { return bytes_.size(); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_.data(); }
    const void* GetData() const { return bytes_.data(); }
    void* Expand(size_t size) {
        if (size > GetCapacity() - size_) return nullptr;
        size_ += size;
        return &bytes_[size_ - size];
    }
    template <typename T>
    ge::graphStatus Append(const T* values, size_t count) {
        return memcpy_s(Expand(count * sizeof(T)), count * sizeof(T), values, count * sizeof(T)) ==
                       EOK
                   ? ge::GRAPH_SUCCESS
                   : ge::GRAPH_FAILED;
    }
    template <typename T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

private:
    std::vector<char> bytes_ = std::vector<char>(1 << 20);
    size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const ComputeNodeInfo& node, const void* info)
        : ExtendedKernelContext(node), compile_info_(info) {}

    ASCENDSIM_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
    const StorageShape* GetOutputShape(size_t i) const { return ShapeOf(node_.outputs.At(i)); }
    // Every tensor reaches the kernel contiguous.
    bool InputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    const Stride* GetInputStride(size_t) const { return nullptr; }
    const Stride* GetOutputStride(size_t) const { return nullptr; }

    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::Current(); }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }
    template <typename T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info_);
    }

    TilingData* GetRawTilingData() { return &data_; }
    template <typename T>
    T* GetTilingData() {
        if (sizeof(T) > data_.GetCapacity()) return nullptr;
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }
    size_t GetWorkspaceNum() const { return workspace_count_; }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > std::size(workspace_sizes_)) return nullptr;
        workspace_count_ = count;
        return workspace_sizes_;
    }

#define ASCENDSIM_SETTING(Type, Name, member) \
    Type Get##Name() const { return member; } \
    ge::graphStatus Set##Name(Type value) {   \
        member = value;                       \
        return ge::GRAPH_SUCCESS;             \
    }
    ASCENDSIM_SETTING(uint64_t, TilingKey, key_)
    ASCENDSIM_SETTING(uint32_t, BlockDim, blocks_)
    ASCENDSIM_SETTING(uint32_t, SimdNumBlocks, blocks_)
    ASCENDSIM_SETTING(uint32_t, AicpuBlockDim, aicpu_blocks_)
    ASCENDSIM_SETTING(uint32_t, ScheduleMode, schedule_mode_)
    ASCENDSIM_SETTING(uint32_t, LocalMemorySize, local_memory_bytes_)
    ASCENDSIM_SETTING(uint32_t, DynUBufSize, local_memory_bytes_)
    ASCENDSIM_SETTING(int32_t, TilingCond, condition_)
    ASCENDSIM_SETTING(bool, NeedAtomic, needs_atomic_)
#undef ASCENDSIM_SETTING
    bool NeedAtomic() const { return needs_atomic_; }

private:
    static const StorageShape* ShapeOf(const Tensor* tensor) {
        return tensor ? &tensor->shape : nullptr;
    }

    const void* compile_info_;
    TilingData data_;
    size_t workspace_sizes_[16] = {}, workspace_count_ = 0;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0, aicpu_blocks_ = 0, schedule_mode_ = 0, local_memory_bytes_ = 0;
    int32_t condition_ = 0;
    bool needs_atomic_ = false;
};

#undef ASCENDSIM_INPUT_GETTERS

}  // namespace gert
