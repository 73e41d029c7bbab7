// SPDX-License-Identifier: GPL-2.0
// Eight channels of echo: a click, then silence, through y = 0.9 y + x.
//
// From between 0.5 and 1, y needs 826 steps (give or take 3) to fall below the least normal float.
// It never reaches zero, since 0.9 times the smallest denormals rounds back to them. So of the 4096
// steps, 79.8% run the vmulps in decay_filter on denormals.
#include <immintrin.h>

#include "example.h"

constexpr size_t kChannels = 8;
constexpr size_t kSteps = 4096;

KERNEL void decay_filter(const float* input, float* output, size_t steps) {
  const __m256 feedback = _mm256_set1_ps(0.9F);
  __m256 level = _mm256_setzero_ps();
  for (size_t at = 0; at < steps * kChannels; at += kChannels) {
    level = _mm256_mul_ps(level, feedback);
    level = _mm256_add_ps(level, _mm256_loadu_ps(input + at));
    _mm256_storeu_ps(output + at, level);
  }
}

int main(int argc, char** argv) {
  std::vector<float> input = random_floats(kChannels);
  input.resize(kSteps * kChannels);
  std::vector<float> output(input.size());
  for (long round = rounds(argc, argv, 1000); round > 0; --round) {
    decay_filter(input.data(), output.data(), kSteps);
  }
  std::printf("the echo ends at %g\n", output.back());
}
