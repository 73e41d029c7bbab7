// SPDX-License-Identifier: GPL-2.0
// What the example programs share. Each has one instruction whose figure is known by construction.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

// Keeps a function whole, under its own name and with its own arguments.
#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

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

// The first argument, or `otherwise`: how often to repeat the work.
inline long rounds(int argc, char** argv, long otherwise) {
  if (argc == 1) return otherwise;
  char* end = nullptr;
  const long count = std::strtol(argv[1], &end, 10);
  if (argc > 2 || *end != '\0' || count <= 0) {
    std::fprintf(stderr, "usage: %s [ROUNDS]\n", argv[0]);
    std::exit(2);
  }
  return count;
}

// Makes the compiler load a value instead of using it from memory, where a sample cannot see it.
template <typename Vector>
__attribute__((always_inline)) inline void keep_in_register(Vector& value) {
  asm("" : "+v"(value));
}
