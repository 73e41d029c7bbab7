// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <perfregs/recording.h>

#include <iostream>

int main(int argc, char** argv) try {
  perfregs::Recording recording(argc > 1 ? argv[1] : "perf.data");
  recording.for_each_sample([](const perfregs::Sample& sample) {
    if (const auto ax = sample.intr.gpr(perfregs::x86::kAx)) std::cout << *ax << '\n';
  });
  return recording.damaged() ? 1 : 0;
} catch (const perfregs::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
