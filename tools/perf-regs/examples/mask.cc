// SPDX-License-Identifier: GPL-2.0
// Scales the chosen elements of an array with AVX-512. In each group of 16, four are chosen at
// random. So the vmulps in masked_scale has 25% of its mask set.
#include <immintrin.h>

#include <array>
#include <numeric>

#include "example.h"

constexpr size_t kGroups = 509;
constexpr size_t kLanes = 16;
constexpr size_t kChosen = 4;

__attribute__((target("avx512f"))) KERNEL void masked_scale(const float* in, float* out,
                                                            const __mmask16* chosen,
                                                            size_t groups) {
  const __m512 factor = _mm512_set1_ps(1.5F);
  for (size_t group = 0; group < groups; ++group) {
    const __m512 values = _mm512_loadu_ps(in + group * kLanes);
    _mm512_storeu_ps(out + group * kLanes,
                     _mm512_mask_mul_ps(values, chosen[group], values, factor));
  }
}

int main(int argc, char** argv) {
  if (!__builtin_cpu_supports("avx512f")) {
    std::fputs("This needs AVX-512. Try it in: scripts/vm --cpu bochs\n", stderr);
    return 1;
  }
  std::vector<__mmask16> chosen(kGroups);
  std::array<unsigned, kLanes> lanes{};
  std::iota(lanes.begin(), lanes.end(), 0);
  for (__mmask16& mask : chosen) {
    std::shuffle(lanes.begin(), lanes.end(), generator());
    for (size_t n = 0; n < kChosen; ++n) mask |= 1U << lanes[n];
  }

  const std::vector<float> in = random_floats(kGroups * kLanes);
  std::vector<float> out(in.size());
  for (long round = rounds(argc, argv, 10000); round > 0; --round) {
    masked_scale(in.data(), out.data(), chosen.data(), kGroups);
  }
  std::printf("the sum is %g\n", std::accumulate(out.begin(), out.end(), 0.0));
}
