// Matmul and REGIST_MATMUL_OBJ. Both depend on whether ASCENDC_CUBE_ONLY is defined before this.
#pragma once

#include "ascendsim/matmul/object.h"

namespace ascendsim {

// Each object may be followed by its tiling.
template <typename Object, typename Next = std::nullptr_t, typename... More>
ASCENDSIM_INLINE void RegisterMatmuls(Object& object, Next&& next = nullptr, More&&... more) {
    if constexpr (std::is_convertible_v<Next, const TCubeTiling*>) {
        object.Register(next);
        if constexpr (sizeof...(more) > 0) RegisterMatmuls(more...);
    } else {
        object.Register(nullptr);
        RegisterMatmuls(next, more...);
    }
}

}  // namespace ascendsim

namespace AscendC {

// Kernels use these helpers of the Matmul library.
template <typename T>
constexpr T Ceil(T value, T unit) {
    return Std::ceil_division(value, unit);
}

constexpr uint16_t CeilAlign(uint16_t value, uint16_t unit) { return Std::ceil_align(value, unit); }

template <typename T>
constexpr T CeilAlign(T value, T unit) {
    return Std::ceil_align(value, unit);
}

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          ASCENDSIM_POLICY Policy = Impl::Detail::MatmulPolicy>
#ifdef ASCENDC_CUBE_ONLY
using Matmul = MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>;
#else
using Matmul = MatmulClient<A, B, C, Bias, config, Callbacks, Policy>;
#endif

}  // namespace AscendC

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                \
    if (::ascendsim::Call<bool>(".matmul:lacks_cube")) return; \
    ::ascendsim::RegisterMatmuls(__VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    ASCENDSIM_NOTE("needs vector");             \
    ::ascendsim::RegisterMatmuls(__VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
