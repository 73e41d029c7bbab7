// SPDX-License-Identifier: GPL-2.0
// A function with floating-point arguments, for a uprobe to look at.

#include <initializer_list>

extern "C" [[gnu::noinline]] double scale(double value, double factor) { return value * factor; }

int main() {
  double sum = 0;
  for (double value : {1.5, -2.0, 0.1}) sum += scale(value, 4.0);
  return sum < 0 ? 0 : 1;
}
