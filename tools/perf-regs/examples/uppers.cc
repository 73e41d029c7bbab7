// SPDX-License-Identifier: GPL-2.0
// Calls assembly that copies with AVX and forgets its vzeroupper, and then computes with SSE, as
// code that is built for any x86-64 CPU does. So all of polynomial runs while the upper halves are
// in use. The clean twin has the vzeroupper.
#include <array>

#include "example.h"

constexpr size_t kCount = 4096;

using Coefficients = std::array<float, 8>;

KERNEL void copy_coefficients(const Coefficients& from, Coefficients& to, bool clean) {
  asm volatile("vmovups (%0), %%ymm15\nvmovups %%ymm15, (%1)"
               :
               : "r"(from.data()), "r"(to.data())
               : "xmm15", "memory");
  if (clean) asm volatile("vzeroupper");
}

KERNEL float polynomial(const float* coefficients, size_t count, float x) {
  float sum = 0;
  for (size_t at = 0; at < count; ++at) sum = sum * x + coefficients[at];
  return sum;
}

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv, 1000);
  const std::vector<float> series = random_floats(kCount);
  const Coefficients factors = {0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F, 0.8F};
  Coefficients copy{};
  float sum = 0;
  for (long round = 0; round < arguments.rounds; ++round) {
    copy_coefficients(factors, copy, arguments.clean);
    sum += polynomial(series.data(), kCount, copy[round % copy.size()]);
  }
  std::printf("the sum is %g\n", sum);
}
