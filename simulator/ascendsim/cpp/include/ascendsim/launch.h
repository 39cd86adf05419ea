// What the vendor's compiler gives every file: the qualifiers, and the launch of a kernel.
#pragma once

#include "bridge.h"

#define ASCENDSIM_MARK(text) __attribute__((annotate("ascendsim " text)))

#define __global__ ASCENDSIM_MARK("kernel") __attribute__((noinline))
#define __vector__ ASCENDSIM_MARK("type __vector__")
#define __cube__ ASCENDSIM_MARK("type KERNEL_TYPE_AIC_ONLY")
#define __mix__(cube, vector) ASCENDSIM_MARK("mix " #cube " " #vector)
#define __aicore__
#define __host__
#define __host_aicore__
#define __schedmode__(mode)
#define __kfc_workspace__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __forceinline__ inline
#define __BLOCK_LOCAL__ __attribute__((section("ascendsim_block_local")))

// A pointer carries its memory in its high bits instead.
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define GM_ADDR __gm__ uint8_t*

// Where the register language is not included, as in host code, a loop is only a loop.
#define ASCENDSIM_LOOP

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};

// The build finds these texts in the code that a kernel can reach.
#define ASCENDSIM_NOTE(text) __asm__ volatile("" ::"r"("ascendsim " text))
#define ASCENDSIM_NOTE_TYPE(word, type) ASCENDSIM_NOTE(word " " #type)
#define KERNEL_TASK_TYPE_DEFAULT(type) ASCENDSIM_NOTE_TYPE("default", type)
#define KERNEL_TASK_TYPE(key, type) \
    if (TILING_KEY_IS(key)) ASCENDSIM_NOTE_TYPE("type", type)

// These tell the build of an operator project which struct is the tiling data.
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING

namespace ascendsim {

// Each core runs this on a copy of the arguments. `line` tells launches apart in every build.
template <int line, typename Closure>
int Enter(const Closure* closure) {
    Closure own = *closure;
    own();
    return 0;
}

// kernel<<<blocks, ...>>>(arguments) is rewritten as ASCENDSIM_LAUNCH(kernel)(blocks,
// ...)(arguments). Launches are synchronous, so the stream is not used.
#define ASCENDSIM_LAUNCH(...)        \
    ::ascendsim::Launcher<__LINE__>( \
        #__VA_ARGS__, [=](auto&... ascendsim_arguments) { __VA_ARGS__(ascendsim_arguments...); })

template <int line, typename Kernel>
auto Launcher(const char* name, Kernel kernel) {
    return [=](int64_t blocks, auto&&...) {
        return [=](auto... arguments) {
            auto closure = [=]() mutable { kernel(arguments...); };
            auto* entry = Enter<line, decltype(closure)>;
            Call(".launch:from_host", name, (uint64_t)entry, blocks,
                 Bytes{&closure, sizeof closure});
        };
    };
}

// Launches by name, from Python or through ACLRT_LAUNCH_KERNEL, pass each argument's bytes in turn.
template <typename Parameter>
ASCENDSIM_INLINE Parameter Take(const char*& bytes) {
    union Storage {
        Storage() {}
        ~Storage() {}
        Parameter value;
    } storage;
    __builtin_memcpy((void*)&storage.value, bytes, sizeof(Parameter));
    bytes += sizeof(Parameter);
    return storage.value;
}

template <auto kernel, typename... Parameters>
int EnterByName(const char* bytes) {
    std::tuple<std::decay_t<Parameters>...> arguments{Take<std::decay_t<Parameters>>(bytes)...};
    std::apply(kernel, arguments);
    return 0;
}

template <typename Parameter>
auto Describe() {
    const char* kind = std::is_pointer_v<Parameter> ? "pointer"
                       : std::is_class_v<Parameter> ? "struct"
                                                    : "number";
    return Tuple(kind, TypeName<std::remove_pointer_t<Parameter>>(), sizeof(Parameter));
}

template <auto kernel, typename... Parameters>
bool Export(void (*)(Parameters...), const char* name, const char* parameters) {
    auto* entry = EnterByName<kernel, Parameters...>;
    Call(".launch:export", name, parameters, (uint64_t)entry,
         Tuple<decltype(Describe<std::decay_t<Parameters>>())...>(
             Describe<std::decay_t<Parameters>>()...));
    return true;
}

#define ASCENDSIM_JOIN_EXPANDED(a, b) a##b
#define ASCENDSIM_JOIN(a, b) ASCENDSIM_JOIN_EXPANDED(a, b)
#define ASCENDSIM_TEXT(...) #__VA_ARGS__
#define ASCENDSIM_EXPORT(parameters, ...)                                                 \
    [[maybe_unused]] static const bool ASCENDSIM_JOIN(ascendsim_exported_, __COUNTER__) = \
        ::ascendsim::Export<&__VA_ARGS__>(&__VA_ARGS__, ASCENDSIM_TEXT(__VA_ARGS__), #parameters);

// The stub that the vendor's build generates takes a struct by its address.
template <typename Argument>
auto StubArgument(const Argument& argument) {
    if constexpr (std::is_pointer_v<Argument>) {
        return (uint64_t)argument;
    } else if constexpr (std::is_class_v<Argument>) {
        return Bytes{&argument, sizeof argument};
    } else {
        return argument;
    }
}

#define ACLRT_LAUNCH_KERNEL(kernel) \
    ::ascendsim::Stub { #kernel }

struct Stub {
    template <typename... Arguments>
    uint32_t operator()(int64_t blocks, const void* stream, const Arguments&... arguments) const {
        Call(".launch:from_stub", name, blocks, StubArgument(arguments)...);
        return 0;
    }
    const char* name;
};

}  // namespace ascendsim
