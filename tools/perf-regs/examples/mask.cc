// SPDX-License-Identifier: GPL-2.0
// Scales the chosen elements of an array with AVX-512. In each group of 16, four are chosen at
// random. So the vmulps in masked_scale works for 25% of its lanes.
#include <numeric>

#include "example.h"

constexpr size_t kGroups = 509;
constexpr size_t kLanes = 16;
constexpr size_t kChosen = 4;

__attribute__((target("avx512f"))) KERNEL void masked_scale(const float* in, float* out,
                                                            const int* chosen, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    if (chosen[at] != 0) out[at] = in[at] * 1.5F;
  }
}

int main(int argc, char** argv) {
  if (!__builtin_cpu_supports("avx512f")) {
    std::fputs("This needs AVX-512. Try it in: scripts/vm --cpu bochs\n", stderr);
    return 1;
  }
  std::vector<int> chosen(kGroups * kLanes);
  for (auto group = chosen.begin(); group != chosen.end(); group += kLanes) {
    std::fill_n(group, kChosen, 1);
    std::shuffle(group, group + kLanes, generator());
  }

  const std::vector<float> in = random_floats(chosen.size());
  std::vector<float> out(in.size());
  for (long round = Arguments(argc, argv, 10000).rounds; round > 0; --round) {
    masked_scale(in.data(), out.data(), chosen.data(), in.size());
  }
  std::printf("the sum is %g\n", std::accumulate(out.begin(), out.end(), 0.0));
}
