// SPDX-License-Identifier: GPL-2.0
// What scripts/fuzz-seeds compiles: a loop, an inlined function, parameters and a call.

void report(float sum, bool large);

namespace seed {
static inline float product(const float* a, const float* b, int n) { return a[n] * b[n]; }
}  // namespace seed

extern "C" long dot(const float* a, const float* b, int size, float sum, long divisor) {
  for (int n = 0; n < size; ++n) sum += seed::product(a, b, n);
  report(sum, size > 9);
  return size / divisor;
}
