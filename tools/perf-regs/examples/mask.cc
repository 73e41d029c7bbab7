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

// An emulator takes timer interrupts only where a jump lands. So the loop is written out, to start
// with the multiplication and end by loading the next group, which makes it read one group too
// many.
__attribute__((target("avx512f"))) KERNEL void masked_scale(const float* in, void* out,
                                                            const __mmask16* chosen,
                                                            size_t groups) {
  __m512 values = _mm512_loadu_ps(in);
  __mmask16 mask = chosen[0];
  asm volatile(
      "1: vmulps %[factor], %[values], %[values]%{%[mask]%}\n"
      "vmovups %[values], (%[out])\n"
      "add $64, %[out]\n"
      "add $64, %[in]\n"
      "add $2, %[chosen]\n"
      "vmovups (%[in]), %[values]\n"
      "kmovw (%[chosen]), %[mask]\n"
      "dec %[groups]\n"
      "jnz 1b"
      : [values] "+&v"(values), [mask] "+Yk"(mask), [in] "+r"(in), [out] "+r"(out),
        [chosen] "+r"(chosen), [groups] "+r"(groups)
      : [factor] "v"(_mm512_set1_ps(1.5F))
      : "memory", "cc");
}

int main(int argc, char** argv) {
  if (!__builtin_cpu_supports("avx512f")) {
    std::fputs("This needs AVX-512. Try it in: scripts/vm --cpu bochs\n", stderr);
    return 1;
  }
  std::vector<__mmask16> chosen(kGroups + 1);
  std::array<unsigned, kLanes> lanes{};
  std::iota(lanes.begin(), lanes.end(), 0);
  for (__mmask16& mask : chosen) {
    std::shuffle(lanes.begin(), lanes.end(), generator());
    for (size_t n = 0; n < kChosen; ++n) mask |= 1U << lanes[n];
  }

  const std::vector<float> in = random_floats((kGroups + 1) * kLanes);
  std::vector<float> out(in.size());
  for (long round = rounds(argc, argv, 10000); round > 0; --round) {
    masked_scale(in.data(), out.data(), chosen.data(), kGroups);
  }
  std::printf("the sum is %g\n", std::accumulate(out.begin(), out.end(), 0.0));
}
