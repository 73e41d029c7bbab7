// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the recorded programs share. Each takes the name of a scene as its argument.
#pragma once

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>

// Keeps a function whole and under its own name.
#ifdef __clang__
#define NAMED extern "C" __attribute__((noinline))
#else
#define NAMED extern "C" __attribute__((noipa))
#endif

#define REQUIRE(condition)                                                         \
  do {                                                                             \
    if (!(condition)) {                                                            \
      std::fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
      std::_Exit(1);                                                               \
    }                                                                              \
  } while (false)

inline double milliseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// Repeats the work for this much of the thread's CPU time. That clock is read seldom, because on a
// busy machine the call is where the thread loses its CPU, and so where the samples would fall.
template <typename Work>
__attribute__((always_inline)) inline void keep_at(double time, Work work) {
  const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + time;
  for (double left = time; left > 0; left = end - milliseconds(CLOCK_THREAD_CPUTIME_ID)) {
    for (const double next_look = milliseconds() + left; milliseconds() < next_look;) work();
  }
}

__attribute__((always_inline)) inline void spin() {
  for (int n = 0; n < 200'000; ++n) asm volatile("");
}

inline pthread_t start_thread(void (*body)()) {
  pthread_t thread;
  const auto run = [](void* function) -> void* {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(body)) == 0);
  return thread;
}

inline void join(pthread_t thread) { REQUIRE(pthread_join(thread, nullptr) == 0); }

struct Scene {
  const char* name;
  void (*play)();
};

inline int play(int argc, char** argv, std::initializer_list<Scene> scenes) {
  for (const Scene& scene : scenes) {
    if (argc > 1 && std::strcmp(argv[1], scene.name) == 0) {
      scene.play();
      return 0;
    }
  }
  std::fputs("no such scene\n", stderr);
  return 2;
}
