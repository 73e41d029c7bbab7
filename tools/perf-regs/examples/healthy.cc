// SPDX-License-Identifier: GPL-2.0
// Vector code with nothing wrong, but with habits that could be mistaken for trouble: constants in
// registers, a comparison with zero, a search from infinity, and a scalar remainder loop. It must
// get no finding.
#include <immintrin.h>

#include <array>
#include <cmath>

#include "example.h"

constexpr size_t kCount = 4099;

AVX2 KERNEL void rectified_blend(const float* a, const float* b, float* out, float gain,
                                 size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = std::max(a[at] * gain - b[at], 0.0F);
}

AVX2 KERNEL float least_positive(const float* values, size_t count) {
  const __m256 none = _mm256_set1_ps(INFINITY);
  __m256 least = none;
  for (size_t at = 0; at + 8 <= count; at += 8) {
    const __m256 next = _mm256_loadu_ps(values + at);
    const __m256 positive = _mm256_cmp_ps(next, _mm256_setzero_ps(), _CMP_GT_OQ);
    least = _mm256_min_ps(least, _mm256_blendv_ps(none, next, positive));
  }
  std::array<float, 8> lanes{};
  _mm256_storeu_ps(lanes.data(), least);
  return *std::min_element(lanes.begin(), lanes.end());
}

int main(int argc, char** argv) {
  const std::vector<float> a = random_floats(kCount);
  const std::vector<float> b = random_floats(kCount);
  std::vector<float> out(kCount);
  float least = 0;
  for (long round = Arguments(argc, argv, 4000).rounds; round > 0; --round) {
    rectified_blend(a.data(), b.data(), out.data(), 1.1F, kCount);
    least = least_positive(out.data(), kCount);
  }
  std::printf("the least is %g\n", least);
}
