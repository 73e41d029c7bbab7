// SPDX-License-Identifier: GPL-2.0
// What the example programs share. They are ordinary loops, built with -O3 for any x86-64 CPU, and
// the right report on each is known by construction.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

// Keeps a function whole, under its own name and with its own arguments.
#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

// As if the function were built with -march=haswell.
#define AVX2 __attribute__((target("avx2,fma")))

// The same on every run.
inline std::mt19937& generator() {
  static std::mt19937 seeded(2024);
  return seeded;
}

// From 0.5 to 1: never zero, denormal or infinite.
inline std::vector<float> random_floats(size_t count) {
  std::uniform_real_distribution<float> distribution(0.5F, 1.0F);
  std::vector<float> values(count);
  for (float& value : values) value = distribution(generator());
  return values;
}

// The command line is [ROUNDS [clean]]: how often to repeat the work, and whether to run the twin
// that lacks the trouble, in the programs that have one.
struct Arguments {
  Arguments(int argc, char** argv, long default_rounds) : rounds(default_rounds), clean(argc == 3) {
    if (argc == 1) return;
    char* end = nullptr;
    rounds = std::strtol(argv[1], &end, 10);
    if (argc > 3 || *end != '\0' || rounds <= 0 || (clean && std::strcmp(argv[2], "clean") != 0)) {
      std::fprintf(stderr, "usage: %s [ROUNDS [clean]]\n", argv[0]);
      std::exit(2);
    }
  }

  long rounds;
  bool clean;
};
