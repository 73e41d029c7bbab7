// SPDX-License-Identifier: GPL-2.0
// Brightens pixels. The constants in brighten lack their "F", so each float becomes a double and
// then a float again. The clean twin has them right.
#include "example.h"

constexpr size_t kCount = 4096;

AVX2 KERNEL void brighten(const float* in, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = static_cast<float>(in[at] * 1.1 + 0.1);
}

AVX2 KERNEL void brighten_floats(const float* in, float* out, size_t count) {
  for (size_t at = 0; at < count; ++at) out[at] = in[at] * 1.1F + 0.1F;
}

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv, 4000);
  const std::vector<float> in = random_floats(kCount);
  std::vector<float> out(kCount);
  for (long round = 0; round < arguments.rounds; ++round) {
    (arguments.clean ? brighten_floats : brighten)(in.data(), out.data(), kCount);
  }
  std::printf("the first pixel is %g\n", out[0]);
}
