// Operators on whole tensors: `z = x + y` is Add(z, x, y, z.GetSize()).
#pragma once

#include "ascendsim/declarations.h"

namespace AscendC {

// An operator gives an expression, which LocalTensor's assignment computes with `Into`.
#define ASCENDSIM_OPERATOR(sign, Expression, ...)                              \
    template <typename T>                                                      \
    struct Expression {                                                        \
        template <typename U>                                                  \
        ASCENDSIM_INLINE void Into(const LocalTensor<U>& dst) const {          \
            __VA_ARGS__;                                                       \
        }                                                                      \
        LocalTensor<T> src0, src1;                                             \
    };                                                                         \
    template <typename T>                                                      \
    ASCENDSIM_INLINE Expression<T> operator sign(const LocalTensor<T>& src0,   \
                                                 const LocalTensor<T>& src1) { \
        return {src0, src1};                                                   \
    }
#define ASCENDSIM_ARITHMETIC(sign, Name) \
    ASCENDSIM_OPERATOR(sign, Name##Expression, Name(dst, src0, src1, dst.GetSize()))
#define ASCENDSIM_COMPARISON(sign, mode)       \
    ASCENDSIM_OPERATOR(sign, mode##Expression, \
                       Compare(dst, src0, src1, CMPMODE::mode, src0.GetSize()))

ASCENDSIM_ARITHMETIC(+, Add)
ASCENDSIM_ARITHMETIC(-, Sub)
ASCENDSIM_ARITHMETIC(*, Mul)
ASCENDSIM_ARITHMETIC(/, Div)
ASCENDSIM_ARITHMETIC(&, And)
ASCENDSIM_ARITHMETIC(|, Or)
ASCENDSIM_COMPARISON(<, LT)
ASCENDSIM_COMPARISON(>, GT)
ASCENDSIM_COMPARISON(==, EQ)
ASCENDSIM_COMPARISON(<=, LE)
ASCENDSIM_COMPARISON(>=, GE)
ASCENDSIM_COMPARISON(!=, NE)
#undef ASCENDSIM_COMPARISON
#undef ASCENDSIM_ARITHMETIC
#undef ASCENDSIM_OPERATOR

}  // namespace AscendC
