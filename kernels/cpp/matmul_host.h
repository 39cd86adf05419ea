// The host's side of the two Matmul examples: matrices on the device, a tiling, and the check.
#pragma once

#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "tiling/tiling_api.h"

// A copy of an array in the device's memory.
class DeviceArray {
public:
    template <typename T>
    explicit DeviceArray(const std::vector<T>& values) : bytes_(values.size() * sizeof(T)) {
        aclrtMalloc((void**)&address, bytes_, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(address, bytes_, values.data(), bytes_, ACL_MEMCPY_HOST_TO_DEVICE);
    }
    DeviceArray(const DeviceArray&) = delete;
    ~DeviceArray() { aclrtFree(address); }

    void CopyTo(void* values) const {
        aclrtMemcpy(values, bytes_, address, bytes_, ACL_MEMCPY_DEVICE_TO_HOST);
    }

    uint8_t* address = nullptr;

private:
    size_t bytes_;
};

// Whole numbers from -4 to 4, whose sums are exact in any order.
template <typename T>
std::vector<T> SmallNumbers(int count, uint32_t seed) {
    std::vector<T> values(count);
    for (T& value : values) {
        seed = seed * 1664525 + 1013904223;
        value = static_cast<T>(static_cast<int>(seed >> 16) % 9 - 4);
    }
    return values;
}

// A is m x k, B is k x n, and C starts as zeros.
struct Matrices {
    int m, n, k;
    std::vector<half> hostA = SmallNumbers<half>(m * k, m), hostB = SmallNumbers<half>(k * n, n);
    std::vector<float> hostBias = SmallNumbers<float>(n, k);
    DeviceArray a{hostA}, b{hostB}, bias{hostBias}, c{std::vector<float>(m * n)};

    // Whether the top left corner of C is A B + bias over the first `depth` of K, and the rest
    // zero.
    bool HasResult(int rows, int columns, int depth) const {
        std::vector<float> result(m * n);
        c.CopyTo(result.data());
        for (int i = 0; i < m; ++i) {
            for (int j = 0; j < n; ++j) {
                float sum = 0;
                if (i < rows && j < columns) {
                    sum = hostBias[j];
                    for (int x = 0; x < depth; ++x)
                        sum += float(hostA[i * k + x]) * float(hostB[x * n + j]);
                }
                if (result[i * n + j] != sum) {
                    std::printf("C[%d][%d] is %g, not %g\n", i, j, result[i * n + j], sum);
                    return false;
                }
            }
        }
        return true;
    }
};

// For half and half into float with a bias, on one core. All but A is ND in GM.
inline matmul_tiling::MatmulApiTiling MakeTiler(int m, int n, int k,
                                                matmul_tiling::TPosition placeOfA,
                                                matmul_tiling::CubeFormat formatOfA) {
    namespace host = matmul_tiling;
    host::MatmulApiTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
    tiler.SetAType(placeOfA, formatOfA, host::DataType::DT_FLOAT16);
    tiler.SetBType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    tiler.SetCType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT);
    tiler.SetBiasType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT);
    tiler.EnableBias(true);
    tiler.SetOrgShape(m, n, k);
    tiler.SetShape(m, n, k);
    return tiler;
}

inline std::vector<uint8_t> EmptyWorkspace() {
    return std::vector<uint8_t>(
        platform_ascendc::PlatformAscendCManager::GetInstance()->GetLibApiWorkSpaceSize());
}

// Sets up the device for `runAndCheck`, and gives the program's exit status.
inline int Main(bool (*runAndCheck)(aclrtStream)) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    const bool isRight = runAndCheck(stream);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
    std::puts(isRight ? "The result is right." : "The result is wrong.");
    return isRight ? 0 : 1;
}
