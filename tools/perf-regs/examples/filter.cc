// SPDX-License-Identifier: GPL-2.0
// Eight channels of echo: a click, then silence, through y = 0.9 y + x.
//
// From between 0.5 and 1, y needs 826 steps (give or take 3) to fall below the least normal float.
// It never reaches zero, since 0.9 times the smallest denormals rounds back to them. So of the 4096
// steps, 79.8% run the arithmetic of decay_filter on denormals.
#include <array>

#include "example.h"

constexpr size_t kChannels = 8;
constexpr size_t kSteps = 4096;

AVX2 KERNEL void decay_filter(const float* __restrict input, float* __restrict output,
                              size_t steps) {
  std::array<float, kChannels> level{};
  for (size_t step = 0; step < steps; ++step, input += kChannels, output += kChannels) {
    for (size_t channel = 0; channel < kChannels; ++channel) {
      output[channel] = level[channel] = 0.9F * level[channel] + input[channel];
    }
  }
}

int main(int argc, char** argv) {
  std::vector<float> input = random_floats(kChannels);
  input.resize(kSteps * kChannels);
  std::vector<float> output(input.size());
  for (long round = Arguments(argc, argv, 1000).rounds; round > 0; --round) {
    decay_filter(input.data(), output.data(), kSteps);
  }
  std::printf("the echo ends at %g\n", output.back());
}
