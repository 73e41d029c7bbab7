// SPDX-License-Identifier: GPL-2.0
// Multiplies two arrays, of which one is 75% zeros, at random places. So the vmulps in
// sparse_product has a zero in 75% of its lanes.
#include <numeric>

#include "example.h"

constexpr size_t kCount = 8192;

AVX2 KERNEL void sparse_product(const float* weights, const float* values, float* out,
                                size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = weights[at] * values[at];
}

int main(int argc, char** argv) {
  std::vector<float> weights = random_floats(kCount / 4);
  weights.resize(kCount);
  std::shuffle(weights.begin(), weights.end(), generator());
  const std::vector<float> values = random_floats(kCount);
  std::vector<float> out(kCount);
  for (long round = Arguments(argc, argv, 4000).rounds; round > 0; --round) {
    sparse_product(weights.data(), values.data(), out.data(), kCount);
  }
  std::printf("the sum is %g\n", std::accumulate(out.begin(), out.end(), 0.0));
}
