// SPDX-License-Identifier: GPL-2.0
// Normalises counts by their totals, and then smooths the result. Halfway through the run, a
// quarter of the cells empty. From then on normalise makes NaNs of 0 / 0 in 25% of its lanes, and
// smooth, which takes longer, only passes them on. In the clean twin no cell empties.
#include "example.h"

constexpr size_t kCells = 4096;

AVX2 KERNEL void normalise(const float* hits, const float* misses, float* rates, size_t count) {
  for (size_t at = 0; at < count; ++at) rates[at] = hits[at] / (hits[at] + misses[at]);
}

AVX2 KERNEL void smooth(const float* rates, float* averages, size_t count) {
  for (size_t at = 0; at < count; ++at) averages[at] = 0.75F * averages[at] + 0.25F * rates[at];
}

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv, 2000);
  std::vector<float> hits = random_floats(kCells);
  std::vector<float> misses = random_floats(kCells);
  std::vector<float> averages = random_floats(kCells);
  std::vector<float> rates(kCells);
  for (long round = 0; round < arguments.rounds; ++round) {
    if (round == arguments.rounds / 2 && !arguments.clean) {
      for (size_t at = 0; at < kCells; at += 4) hits[at] = misses[at] = 0;
    }
    normalise(hits.data(), misses.data(), rates.data(), kCells);
    for (int pass = 0; pass < 3; ++pass) smooth(rates.data(), averages.data(), kCells);
  }
  std::printf("the first average is %g\n", averages[0]);
}
