// SPDX-License-Identifier: GPL-2.0
// One loop, written twice. All of scale_scalar's arithmetic is scalar, and all of scale_vector's is
// 256 bits wide. The vector twin runs eight times as often, so that both get as many samples.
#include <immintrin.h>

#include "example.h"

constexpr size_t kCount = 4096;

// The examples are built without automatic vectorisation.
KERNEL void scale_scalar(const float* in, float* out, float factor, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = in[at] * factor;
}

KERNEL void scale_vector(const float* in, float* out, float factor, size_t count) {
  const __m256 factors = _mm256_set1_ps(factor);
  for (size_t at = 0; at < count; at += 8) {
    _mm256_storeu_ps(out + at, _mm256_mul_ps(_mm256_loadu_ps(in + at), factors));
  }
}

int main(int argc, char** argv) {
  const std::vector<float> in = random_floats(kCount);
  std::vector<float> scalar(kCount);
  std::vector<float> vector(kCount);
  for (long round = rounds(argc, argv, 1000); round > 0; --round) {
    scale_scalar(in.data(), scalar.data(), 1.5F, kCount);
    for (int pass = 0; pass < 8; ++pass) scale_vector(in.data(), vector.data(), 1.5F, kCount);
  }
  std::puts(scalar == vector ? "the twins agree" : "the twins differ");
  return scalar == vector ? 0 : 1;
}
