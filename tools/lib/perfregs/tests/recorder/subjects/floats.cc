// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Programs that raise floating-point exceptions. They print the bits of their results, and the
// exception flags.
#include <unistd.h>
#include <xmmintrin.h>

#include <bit>
#include <cfenv>
#include <cfloat>
#include <cmath>
#include <csignal>
#include <cstdint>

#include "subject.h"

NAMED float difference(float left, const float* right) {
  asm volatile("subss %1, %0" : "+x"(left) : "m"(*right));
  return left;
}

NAMED float quotient(float left, float right) { return left / right; }
NAMED float product(float left, float right) { return left * right; }
NAMED float sum(float left, float right) { return left + right; }

namespace {

const float kInfinity = INFINITY;

void show(float value) {
  std::printf("%08x %02x\n", std::bit_cast<uint32_t>(value), _mm_getcsr() & 0x3f);
  std::feclearexcept(FE_ALL_EXCEPT);
}

}  // namespace

// Makes one NaN, a long way into the run, and then computes with it.
NAMED void simulate() {
  float total = 0;
  for (int n = 0; n < 20'000'000; ++n) {
    total = sum(total, difference(n == 12'345'678 ? kInfinity : 1, &kInfinity));
  }
  show(total);
}

namespace {

void each_kind() {
  show(difference(kInfinity, &kInfinity));
  show(quotient(1, 0));
  show(product(FLT_MAX, 2));
  show(product(FLT_MIN, 0.3F));
  show(product(FLT_MIN, 0.5F));
  show(sum(FLT_TRUE_MIN, 1));
}

void own_modes() {
  for (const unsigned mode : {0x9fc0, 0x5f80, 0x1f80}) {
    _mm_setcsr(mode);
    keep_at(30, [] { spin(); });
    each_kind();
    std::fenv_t saved;
    std::feholdexcept(&saved);
    show(quotient(0, 0));
    usleep(1);
    std::feupdateenv(&saved);
    show(quotient(1, 3));
  }
}

void just_masked() {
  _mm_setcsr(0x1f80);
  std::printf("%f\n", quotient(0, 0));
}

void flood() {
  float total = 0;
  for (int n = 0; n < 30'000'000; ++n) {
    total = sum(FLT_TRUE_MIN, 1);
    if (n == 20'000'000) show(quotient(0, 0));
  }
  show(total);
}

void on_fault(int) {
  std::puts("the handler ran");
  std::fflush(stdout);
  _exit(0);
}

void blocked() {
  std::signal(SIGFPE, on_fault);
  std::signal(SIGTRAP, on_fault);
  join(start_thread([] {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_SETMASK, &signals, nullptr);
    show(quotient(0, 0));
    pthread_sigmask(SIG_SETMASK, nullptr, &signals);
    REQUIRE(sigismember(&signals, SIGFPE) == 1 && sigismember(&signals, SIGTRAP) == 1);
  }));
  REQUIRE(std::signal(SIGFPE, SIG_DFL) == on_fault && std::signal(SIGTRAP, SIG_DFL) == on_fault);
}

void ignored() {
  std::signal(SIGFPE, SIG_IGN);
  std::signal(SIGTRAP, SIG_IGN);
  show(quotient(0, 0));
  raise(SIGFPE);
  REQUIRE(std::signal(SIGFPE, SIG_DFL) == SIG_IGN && std::signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

void own_trap() {
  std::signal(SIGFPE, on_fault);
  show(quotient(0, 0));
  feenableexcept(FE_DIVBYZERO);
  show(quotient(1, 0));
}

// Until it is killed, it makes NaNs in a thread that blocks every signal, and checks its state.
void endless() {
  start_thread([] {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_SETMASK, &signals, nullptr);
    for (;;) {
      for (int n = 0; n < 100; ++n) REQUIRE(std::isnan(quotient(0, 0)));
      spin();
      pthread_sigmask(SIG_SETMASK, nullptr, &signals);
      REQUIRE(sigismember(&signals, SIGFPE) == 1 && sigismember(&signals, SIGTRAP) == 1);
    }
  });
  sigset_t none;
  sigemptyset(&none);
  const timespec timeout = {1000, 0};
  REQUIRE(sigtimedwait(&none, nullptr, &timeout) == 0);
}

// Once the file "start" exists, it flushes denormals for a stretch and then restores MXCSR, again
// and again, as DSP code does. Once the file "divide" exists, it makes a NaN after each stretch.
void scoped() {
  while (access("start", F_OK) != 0) usleep(1000);
  for (;;) {
    const unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | 0x8040);
    for (int n = 0; n < 10; ++n) spin();
    const bool divide = access("divide", F_OK) == 0;
    _mm_setcsr(saved);
    if (divide) REQUIRE(std::isnan(quotient(0, 0)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  return play(argc, argv,
              {{"once", simulate},
               {"each_kind", each_kind},
               {"own_modes", own_modes},
               {"just_masked", just_masked},
               {"flood", flood},
               {"blocked", blocked},
               {"ignored", ignored},
               {"own_trap", own_trap},
               {"endless", endless},
               {"scoped", scoped}});
}
