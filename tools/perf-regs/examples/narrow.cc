// SPDX-License-Identifier: GPL-2.0
// Mixes two signals. Built for any x86-64 CPU, mix has 128-bit vectors. Its clean twin has 256.
#include "example.h"

constexpr size_t kCount = 4096;

KERNEL void mix(const float* left, const float* right, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = 0.3F * left[at] + 0.7F * right[at];
}

AVX2 KERNEL void mix_wide(const float* left, const float* right, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = 0.3F * left[at] + 0.7F * right[at];
}

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv, 4000);
  const std::vector<float> left = random_floats(kCount);
  const std::vector<float> right = random_floats(kCount);
  std::vector<float> out(kCount);
  for (long round = 0; round < arguments.rounds; ++round) {
    (arguments.clean ? mix_wide : mix)(left.data(), right.data(), out.data(), kCount);
  }
  std::printf("the first sample is %g\n", out[0]);
}
