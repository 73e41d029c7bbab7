// SPDX-License-Identifier: GPL-2.0
// Three habits that look like trouble and are none, so it must get no finding: the scalar code and
// the conversions inside the C library's sinf, silence that is only copied, and a softmax in which
// three quarters of the scores are masked with minus infinity.
#include <cmath>

#include "example.h"

constexpr size_t kCount = 4096;

KERNEL void oscillate(const float* phases, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = std::sin(phases[at] * 5);
}

AVX2 KERNEL void interleave(const float* left, const float* right, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    out[2 * at] = left[at];
    out[2 * at + 1] = right[at];
  }
}

AVX2 KERNEL void softmax(const float* scores, const float* mask, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = scores[at] + mask[at];
  for (size_t at = 0; at < count; ++at) out[at] *= 0.125F;
  const float highest = *std::max_element(out, out + count);
  float sum = 0;
  for (size_t at = 0; at < count; ++at) sum += out[at] = std::exp(out[at] - highest);
  const float scale = 1 / sum;
  for (size_t at = 0; at < count; ++at) out[at] *= scale;
}

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv, 100);
  const std::vector<float> values = random_floats(kCount);
  const std::vector<float> silence(kCount);
  std::vector<float> mask(kCount / 4);
  mask.resize(kCount, -INFINITY);
  std::vector<float> out(2 * kCount);
  for (long round = 0; round < arguments.rounds; ++round) {
    oscillate(values.data(), out.data(), kCount);
    for (int pass = 0; pass < 16; ++pass) {
      interleave(silence.data(), silence.data(), out.data(), kCount);
    }
    softmax(values.data(), mask.data(), out.data(), kCount);
  }
  std::printf("the first weight is %g\n", out[0]);
}
