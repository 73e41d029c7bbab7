// SPDX-License-Identifier: GPL-2.0
// One loop, compiled twice. All of scale_scalar's arithmetic is scalar, and all of scale_vector's
// is 256 bits wide. The vector twin runs eight times as often, so that both get as many samples.
#include "example.h"

constexpr size_t kCount = 4096;

// As -O2 compiles it.
#ifndef __clang__
__attribute__((optimize("no-tree-vectorize")))
#endif
AVX2 KERNEL void
scale_scalar(const float* in, float* out, float factor, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = in[at] * factor;
}

AVX2 KERNEL void scale_vector(const float* in, float* out, float factor, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = in[at] * factor;
}

int main(int argc, char** argv) {
  const std::vector<float> in = random_floats(kCount);
  std::vector<float> scalar(kCount);
  std::vector<float> vector(kCount);
  for (long round = Arguments(argc, argv, 1000).rounds; round > 0; --round) {
    scale_scalar(in.data(), scalar.data(), 1.5F, kCount);
    for (int pass = 0; pass < 8; ++pass) scale_vector(in.data(), vector.data(), 1.5F, kCount);
  }
  std::puts(scalar == vector ? "the twins agree" : "the twins differ");
  return scalar == vector ? 0 : 1;
}
