// The Matmul object. api/matmul/interface.py has a method for each of these.
#pragma once

#include "types.h"

#define ASCENDSIM_POLICY                \
    template <const auto&, typename...> \
    class

namespace ascendsim {

// By the numbers of MatmulPolicy in api/matmul/config.py; -1 for any other.
// clang-format off
template <ASCENDSIM_POLICY Policy> inline constexpr int kPolicy = -1;
template <> inline constexpr int kPolicy<AscendC::Impl::Detail::MatmulPolicy> = 0;
template <> inline constexpr int kPolicy<AscendC::Impl::Detail::TrianUpperMatmulPolicy> = 1;
template <> inline constexpr int kPolicy<AscendC::Impl::Detail::TrianLowerMatmulPolicy> = 2;
template <> inline constexpr int kPolicy<AscendC::Impl::Detail::NBuffer33MatmulPolicy> = 3;
// clang-format on

struct ConfigAt {
    const MatmulConfig* address;
};

// The options that the simulator heeds, warns of or refuses.
inline void Put(Record& record, ConfigAt at) {
    const MatmulConfig* config = at.address;
    const std::pair<const char*, int64_t> options[] = {
        {"do_multi_data_load", config->doMultiDataLoad},
        {"do_special_mdl", config->doSpecialMDL},
        {"do_ib_share_norm", config->doIBShareNorm},
        {"basic_m", config->basicM},
        {"basic_n", config->basicN},
        {"basic_k", config->basicK},
        {"intrinsics_check", config->intrinsicsCheck},
        {"is_n_batch", config->isNBatch},
        {"en_vec_nd2nz", config->enVecND2NZ},
        {"do_mte2_preload", config->doMTE2Preload},
        {"en_unit_flag", config->enUnitFlag},
        {"enable_get_tensor_c", config->enableGetTensorC},
        {"enable_set_org_shape", config->enableSetOrgShape},
        {"enable_set_bias", config->enableSetBias},
        {"enable_set_tail", config->enableSetTail},
        {"enable_quant_vector", config->enableQuantVector},
        {"iterate_mode", config->iterateMode},
        {"enable_l1_cache_ub", config->enableL1CacheUB},
        {"intra_block_part_sum", config->intraBlockPartSum},
        {"iterate_order", int(config->iterateOrder)},
        {"schedule_type", int(config->scheduleType)},
        {"enable_double_cache", config->enableDoubleCache},
        {"is_bias_batch", config->isBiasBatch},
        {"enable_static_pad_zeros", config->enableStaticPadZeros},
        {"is_partial_output", config->isPartialOutput},
        {"enable_mix_dual_master", config->enableMixDualMaster},
        {"is_a2b2_shared", config->isA2B2Shared},
        {"is_enable_channel_split", config->isEnableChannelSplit},
        {"enable_kdim_reorder_load", config->enableKdimReorderLoad},
        {"is_co1_shared", config->isCO1Shared},
        {"batch_out_mode", config->bmmOutMode},
        {"enable_l1_bank_conflict_optimise", config->enableL1BankConflictOptimise},
        {"enable_relu", config->enableRelu},
        {"decomp_mode", int(config->decompMode)},
    };
    record.Add(kTuple, std::size(options));
    for (auto [name, value] : options) Put(record, Tuple(name, value));
}

struct CubeTilingAt {
    const void* address;
};

// As two arguments: the names of the fields, and their bytes or None.
inline void Put(Record& record, CubeTilingAt tiling) {
    Put(record, kCubeTilingFields);
    tiling.address ? Put(record, Bytes{tiling.address, sizeof(TCubeTiling)}) : Put(record, nullptr);
}

#define ASCENDSIM_METHOD(name) "matmul.interface:Matmul." name

// A direct object is called on the cube core, and its calls do nothing on a vector core. Any other
// sends messages from the vector cores.
template <bool isDirect, typename A, typename B, typename C, typename Bias, const auto& given,
          typename Callbacks, int policy>
class MatmulObject {
    template <typename T>
    using Global = AscendC::GlobalTensor<T>;
    template <typename T>
    using Local = AscendC::LocalTensor<T>;
    using Dst = typename C::T;
    using AnyC = AnyTensor<Dst>;

    static constexpr MatmulConfig kConfig = AscendC::ToMatmulConfig(given);

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;

    void Register(const TCubeTiling* tiling) { Send(".matmul:register", CubeTilingAt{tiling}); }
    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) {
        Send(".matmul:init", CubeTilingAt{tiling});
    }
    void End() { Send(ASCENDSIM_METHOD("end")); }

    void SetOrgShape(int orgM, int orgN, int orgK) { SetOrgShape(orgM, orgN, orgK, orgK); }
    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0) {
        Send(ASCENDSIM_METHOD("set_org_shape"), orgM, orgN, orgKa, orgKb, orgKc);
    }
    void SetSingleShape(int singleM, int singleN, int singleK) {
        Send(ASCENDSIM_METHOD("set_single_shape"), singleM, singleN, singleK);
    }
    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) {
        Send(ASCENDSIM_METHOD("set_tail"), tailM, tailN, tailK);
    }

    void SetTensorA(const AnyTensor<typename A::T>& a, bool isTransposeA = false) {
        Send(ASCENDSIM_METHOD("set_tensor_a"), a.AsOperand(), isTransposeA);
    }
    void SetTensorB(const AnyTensor<typename B::T>& b, bool isTransposeB = false) {
        Send(ASCENDSIM_METHOD("set_tensor_b"), b.AsOperand(), isTransposeB);
    }
    void SetTensorA(typename A::T scalar) { Send(ASCENDSIM_METHOD("set_tensor_a"), scalar); }
    void SetTensorB(typename B::T scalar) { Send(ASCENDSIM_METHOD("set_tensor_b"), scalar); }
    void SetBias(const AnyTensor<typename Bias::T>& bias) {
        Send(ASCENDSIM_METHOD("set_bias"), bias.AsOperand());
    }
    void DisableBias() { Send(ASCENDSIM_METHOD("disable_bias")); }
    void ClearBias() { DisableBias(); }

    void SetHF32(bool enableHF32 = false, int32_t transMode = 0) {
        Send(ASCENDSIM_METHOD("set_hf32"), enableHF32, transMode);
    }
    void SetQuantScalar(uint64_t word) { Send(ASCENDSIM_METHOD("set_quant_scalar"), word); }
    void SetQuantVector(const AnyTensor<uint64_t>& words) {
        Send(ASCENDSIM_METHOD("set_quant_vector"), words.AsOperand());
    }
    void SetLocalWorkspace(const Local<uint8_t>& buffer) {
        Send(ASCENDSIM_METHOD("set_local_workspace"), buffer.AsOperand());
    }
    void SetBatchNum(int32_t batchA, int32_t batchB) {
        Send(ASCENDSIM_METHOD("set_batch_num"), batchA, batchB);
    }
    void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
    uint8_t GetSubBlockIdx() const { return sub_block_; }

    template <typename T>
    void SetWorkspace(const Global<T>& workspace) {
        Send(ASCENDSIM_METHOD("set_workspace"), workspace.AsOperand());
    }

    template <typename T>
    void SetWorkspace(const T* address, int size) {
        Send(ASCENDSIM_METHOD("set_workspace"), address);
    }

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false) {
        return Send<bool>(ASCENDSIM_METHOD("iterate"), enPartialSum, sync);
    }

    template <bool sync = true, typename T>
    bool Iterate(bool enPartialSum, const Local<T>& l0c) {
        return Send<bool>(ASCENDSIM_METHOD("iterate"), enPartialSum, sync, l0c.AsOperand());
    }

    template <bool sync = true, bool doPad = false>
    void GetTensorC(const AnyC& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    uint32_t height = 0, uint32_t width = 0, uint32_t srcGap = 0,
                    uint32_t dstGap = 0) {
        if constexpr (doPad) Refuse("GetTensorC with doPad");
        Send(ASCENDSIM_METHOD("get_tensor_c"), c.AsOperand(), enAtomic, enSequentialWrite, sync);
    }

    template <bool sync = true>
    void GetTensorC(const Global<Dst>& c, const Local<Dst>& inUb, uint8_t enAtomic = 0,
                    bool enSequentialWrite = false) {
        Send(ASCENDSIM_METHOD("get_tensor_c"), c.AsOperand(), enAtomic, enSequentialWrite, sync,
             inUb.AsOperand());
    }

    template <bool sync = true>
    Global<Dst> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false) {
        return InWorkspace(ASCENDSIM_METHOD("get_tensor_c_in_workspace"), enAtomic);
    }

    void AsyncGetTensorC(const Local<Dst>& c) {
        Send(ASCENDSIM_METHOD("async_get_tensor_c"), c.AsOperand());
    }
    void WaitGetTensorC() { Send(ASCENDSIM_METHOD("wait_get_tensor_c")); }

    template <bool isTurnOnDebug = true>
    MatrixOffset GetOffsetC() {
        auto block = Send<Words<5>>(ASCENDSIM_METHOD("get_offset_c"));
        return {int32_t(block[0]), int32_t(block[1]), int32_t(block[2]), int32_t(block[3]),
                int32_t(block[4])};
    }

    template <bool sync = true>
    void IterateAll(const AnyC& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false) {
        Send(ASCENDSIM_METHOD("iterate_all"), c.AsOperand(), enAtomic, enSequentialWrite, sync,
             waitIterateAll, fakeMsg);
    }

    void WaitIterateAll() { Send(ASCENDSIM_METHOD("wait_iterate_all")); }

    // For a direct object, `first` and `second` are enPartialSum and enAtomic. Otherwise they are
    // the batch counts of A and B.
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateBatch(const AnyC& c, uint32_t first, uint32_t second, bool enSequentialWrite,
                      uint32_t strideA = 0, uint32_t strideB = 0, uint32_t strideC = 0,
                      bool enPartialSum = false, uint8_t enAtomic = 0) {
        const Tuple strides(strideA, strideB, strideC);
        if constexpr (isDirect) {
            Send(ASCENDSIM_METHOD("iterate_batch"), c.AsOperand(), nullptr, strides,
                 enSequentialWrite, first, second, true, false);
        } else {
            Send(ASCENDSIM_METHOD("iterate_batch"), c.AsOperand(), Tuple(first, second), strides,
                 enSequentialWrite, enPartialSum, enAtomic, sync, waitIterateBatch);
        }
    }

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                       uint32_t strideA = 0, uint32_t strideB = 0, uint32_t strideC = 0,
                       bool enPartialSum = false, uint8_t enAtomic = 0) {
        if (enPartialSum || enAtomic) Refuse("IterateNBatch with enPartialSum or enAtomic");
        Send(ASCENDSIM_METHOD("iterate_n_batch"), batchLoop, Tuple(batchA, batchB),
             Tuple(strideA, strideB, strideC), enSequentialWrite, sync, waitIterateBatch);
    }

    template <bool sync = true>
    Global<Dst> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool enSequentialWrite = false) {
        return InWorkspace(ASCENDSIM_METHOD("get_batch_in_workspace"), batchA, batchB);
    }

    template <bool sync = true>
    void GetBatchTensorC(const Local<Dst>& c, uint32_t batchA, uint32_t batchB,
                         bool enSequentialWrite = false) {
        Send(ASCENDSIM_METHOD("get_batch_tensor_c"), c.AsOperand(), batchA, batchB);
    }

    template <bool sync = true, typename... Arguments>
    auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<sync>(arguments...);
    }

    void WaitIterateBatch() { Send(ASCENDSIM_METHOD("wait_iterate_batch")); }

    // Only callbacks read these, and an object with callbacks is refused.
    template <typename T>
    void SetSelfDefineData(T) {}
    void SetUserDefInfo(uint64_t) {}

    // clang-format off
    template <typename... T> void SetSparseIndex(const T&...) { Refuse("SetSparseIndex"); }
    template <typename... T> void SetAntiQuantScalar(const T&...) { Refuse("SetAntiQuantScalar"); }
    template <typename... T> void SetAntiQuantVector(const T&...) { Refuse("SetAntiQuantVector"); }
    template <typename... T> void SetTensorScaleA(const T&...) { Refuse("SetTensorScaleA"); }
    template <typename... T> void SetTensorScaleB(const T&...) { Refuse("SetTensorScaleB"); }
    // clang-format on

private:
    template <typename Result = void, typename... Arguments>
    ASCENDSIM_INLINE Result Send(const char* target, Arguments... arguments) {
        if (!object_) object_ = Make();
        return object_ ? Call<Result>(target, object_, arguments...) : Result();
    }

    template <typename... Arguments>
    ASCENDSIM_INLINE Global<Dst> InWorkspace(const char* target, Arguments... arguments) {
        Global<Dst> result;
        result.SetGlobalBuffer(Send<Dst*>(target, arguments...));
        return result;
    }

    template <typename T>
    static auto Describe() {
        if constexpr (T::kNotModelled != nullptr) Refuse(T::kNotModelled);
        return Tuple(T::pos, T::format, Type<typename T::T>{}, T::isTrans, T::layout, T::ibShare);
    }

    // None, where the calls do nothing.
    static Handle Make() {
        if (Callbacks::DataCopyOutPtr != nullptr || Callbacks::CopyA1Ptr != nullptr ||
            Callbacks::CopyB1Ptr != nullptr)
            Refuse("MatmulCallBackFunc");
        if (policy < 0)
            Refuse("a MatmulPolicy for MX scales, for split results or of the kernel's own");
        if (kConfig.enableMixDualMaster && !isDirect)
            Refuse("enableMixDualMaster in a mixed kernel");
        constexpr bool isStatic =
            std::is_same_v<std::decay_t<decltype(given)>, MatmulApiStaticTiling>;
        return Call<Handle>(
            ".matmul:make", Tuple(Describe<A>(), Describe<B>(), Describe<C>(), Describe<Bias>()),
            ConfigAt{&kConfig}, policy, isDirect, CubeTilingAt{isStatic ? &given : nullptr});
    }

    Handle object_;
    uint8_t sub_block_ = 0;
};

#undef ASCENDSIM_METHOD

}  // namespace ascendsim

namespace AscendC {

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          ASCENDSIM_POLICY Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl : public ascendsim::MatmulObject<true, A, B, C, Bias, config, Callbacks,
                                                  ascendsim::kPolicy<Policy>> {};

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          ASCENDSIM_POLICY Policy = Impl::Detail::MatmulPolicy>
class MatmulClient : public ascendsim::MatmulObject<false, A, B, C, Bias, config, Callbacks,
                                                    ascendsim::kPolicy<Policy>> {};

}  // namespace AscendC
