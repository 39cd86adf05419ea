// Host code alone: it needs no kernel header.
#include <cstdio>

#include "tiling/tiling_api.h"

int main() {
    uint32_t most, least;
    AscendC::GetSigmoidMaxMinTmpSize(ge::Shape({2, 1024}), sizeof(float), false, most, least);
    printf("sigmoid %u %u\n", most, least);

    optiling::SoftMaxTiling softmax;
    AscendC::SoftMaxTilingFunc(ge::Shape({2, 3, 128}), sizeof(float), least, softmax);
    SoftMaxTiling plain;
    softmax.SaveToBuffer(&plain, sizeof plain);
    printf("softmax %u %u %zu bytes\n", plain.srcM, softmax.get_srcK(), softmax.GetDataSize());

    AscendC::tiling::RmsNormTiling norm;
    AscendC::GetRmsNormTilingInfo(ge::Shape({2, 3, 64}), ge::Shape({2, 3, 50}), 0, 4, norm);
    printf("rmsnorm %u %u %u %u %g\n", norm.bLength, norm.sLength, norm.hLength,
           norm.originalHLength, norm.reciprocalOfHLength);
}
