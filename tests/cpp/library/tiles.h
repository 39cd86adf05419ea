// A template library in small: its lines run, and a kernel only calls it.
#pragma once
#include "kernel_operator.h"

namespace tiles {

template <typename T>
struct Mover {
    __aicore__ void operator()(AscendC::LocalTensor<T> to, AscendC::GlobalTensor<T> from, int n) {
        AscendC::DataCopy(to, from, n);
    }
};

template <AscendC::HardEvent event>
__attribute__((noinline)) __aicore__ void Order() {
    AscendC::SetFlag<event>(EVENT_ID0);
    AscendC::WaitFlag<event>(EVENT_ID0);
}

template <typename T>
__aicore__ void Fetch(AscendC::LocalTensor<T> to, AscendC::GlobalTensor<T> from, int n, bool wait) {
    Mover<T>{}(to, from, n);
    if (wait) Order<AscendC::HardEvent::MTE2_V>();
}

}  // namespace tiles
