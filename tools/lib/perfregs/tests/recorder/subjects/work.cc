// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Programs that use the CPU in known ways.
#include <dlfcn.h>
#include <elf.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <csignal>
#include <cstdint>

#include "subject.h"

namespace {

char** arguments;

// Element n holds n.
alignas(64) uint32_t counting[1 << 14];

}  // namespace

// Lane n of YMM7 holds 8 + n, R12 holds a mark, and the loop at RDI reads `counting` at RSI + RAX.
NAMED void known_registers() {
  asm volatile(
      "vmovdqu 32(%%rsi), %%ymm7\n"
      "movabs $0x1122334455667788, %%r12\n"
      "lea 1f(%%rip), %%rdi\n"
      "mov $32, %%ecx\n"
      "0: xor %%eax, %%eax\n"
      "1: vpaddd (%%rsi,%%rax), %%ymm7, %%ymm1\n"
      "add $32, %%rax\n"
      "cmp %[bytes], %%rax\n"
      "jne 1b\n"
      "dec %%ecx\n"
      "jnz 0b\n"
      "vzeroupper"
      :
      : "S"(counting), [bytes] "i"(sizeof(counting))
      : "rax", "rcx", "rdi", "r12", "xmm1", "xmm7", "memory", "cc");
}

// Lane n of ZMM7 holds n, that of ZMM29 holds 16 + n, and K5 holds a mark.
NAMED __attribute__((target("avx512f"))) void known_wide_registers() {
  asm volatile(
      "vmovdqu32 (%%rsi), %%zmm7\n"
      "vmovdqu32 64(%%rsi), %%zmm29\n"
      "kmovw %%edx, %%k5\n"
      "mov $100000, %%ecx\n"
      "0: vpaddd 128(%%rsi), %%zmm29, %%zmm1%{%%k5%}\n"
      "dec %%ecx\n"
      "jnz 0b"
      :
      : "S"(counting), "d"(0xa5c3)
      : "rcx", "xmm1", "xmm7", "xmm29", "k5", "memory", "cc");
}

NAMED void steady() { spin(); }
NAMED void bursty() { spin(); }
NAMED void in_child() { spin(); }
NAMED void after_exec() { spin(); }
NAMED void innermost() { spin(); }

NAMED void scale() {
  float value = 1;
  for (int n = 0; n < 100'000; ++n) asm volatile("mulss %0, %0" : "+x"(value));
}

NAMED void middle() {
  volatile char frame[5000];
  frame[0] = 0;
  innermost();
  frame[1] = frame[0];
}

NAMED void outermost() { keep_at(100, middle); }

namespace {

void known(void (*loop)()) {
  for (uint32_t n = 0; n < sizeof(counting) / sizeof(counting[0]); ++n) counting[n] = n;
  _mm_setcsr(0x9fc0);
  keep_at(arguments[2] != nullptr ? std::atof(arguments[2]) : 200, loop);
}

void shares() {
  const pthread_t threads[] = {start_thread([] {
                                 pthread_setname_np(pthread_self(), "steady");
                                 keep_at(600, steady);
                               }),
                               start_thread([] {
                                 pthread_setname_np(pthread_self(), "bursty");
                                 keep_at(300, [] {
                                   keep_at(1, bursty);
                                   usleep(2000);
                                 });
                               }),
                               start_thread([] {
                                 pthread_setname_np(pthread_self(), "asleep");
                                 usleep(500'000);
                               })};
  for (const pthread_t thread : threads) join(thread);
}

// Hundreds of threads that block every signal. All sleep at first, and then each works for 20 ms,
// which takes it several turns on a CPU.
void crowd() {
  static pthread_barrier_t barrier;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  pthread_t threads[300];
  pthread_barrier_init(&barrier, nullptr, 301);
  for (pthread_t& thread : threads) {
    thread = start_thread([] {
      pthread_barrier_wait(&barrier);
      keep_at(20, steady);
      sigset_t blocked;
      pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
      REQUIRE(sigismember(&blocked, SIGTRAP) == 1 && sigismember(&blocked, SIGFPE) == 1);
    });
  }
  usleep(100'000);
  pthread_barrier_wait(&barrier);
  for (const pthread_t thread : threads) join(thread);
}

void expect_success(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// 100 ms after a fork, and 100 ms after each of two execs: one from a vfork, one from a thread.
void family() {
  static const char* const kAgain[] = {arguments[0], "after-exec", nullptr};
  pid_t child = fork();
  if (child == 0) {
    keep_at(100, in_child);
    _exit(0);
  }
  expect_success(child);
  REQUIRE(posix_spawn(&child, kAgain[0], nullptr, nullptr, const_cast<char**>(kAgain), environ) ==
          0);
  expect_success(child);
  REQUIRE(wait(nullptr) < 0);
  join(start_thread([] { execv(kAgain[0], const_cast<char**>(kAgain)); }));
}

// 400 processes that each work for a quarter of the default period.
void brood() {
  for (int n = 0; n < 400; ++n) {
    const pid_t child = fork();
    if (child == 0) {
      keep_at(1, in_child);
      _exit(0);
    }
    expect_success(child);
  }
}

// Each library takes the place of the one before.
void plugins() {
  for (char** path = arguments + 2; *path != nullptr; ++path) {
    void* const library = dlopen(*path, RTLD_NOW);
    REQUIRE(library != nullptr);
    keep_at(100, reinterpret_cast<void (*)()>(dlsym(library, "plugin_work")));
    dlclose(library);
  }
}

// The lowest mapping is at first a library for another processor, as in a linker, and then goes.
void passing_file() {
  Elf64_Ehdr header = {};
  const unsigned char ident[] = {ELFMAG0,    ELFMAG1,     ELFMAG2,   ELFMAG3,
                                 ELFCLASS64, ELFDATA2LSB, EV_CURRENT};
  std::memcpy(header.e_ident, ident, sizeof(ident));
  header.e_type = ET_DYN;
  header.e_machine = EM_AARCH64;
  char path[] = P_tmpdir "/foreign-XXXXXX";
  const int file = mkstemp(path);
  REQUIRE(write(file, &header, sizeof(header)) == sizeof(header));
  void* const low = mmap(reinterpret_cast<void*>(0x100000), sizeof(header), PROT_READ | PROT_EXEC,
                         MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, 0);
  REQUIRE(low != MAP_FAILED);
  outermost();
  REQUIRE(munmap(low, sizeof(header)) == 0 && unlink(path) == 0);
  outermost();
}

// One thread in three flushes denormals.
void modes() {
  const auto plain = [] { keep_at(100, scale); };
  const pthread_t threads[] = {start_thread(plain), start_thread(plain), start_thread([] {
                                 _mm_setcsr(0x9fc0);
                                 keep_at(100, scale);
                               })};
  for (const pthread_t thread : threads) join(thread);
}

void team() {
#pragma omp parallel num_threads(4)
  keep_at(100, steady);
}

}  // namespace

int main(int argc, char** argv) {
  arguments = argv;
  return play(argc, argv,
              {{"known", [] { known(known_registers); }},
               {"known-wide", [] { known(known_wide_registers); }},
               {"shares", shares},
               {"crowd", crowd},
               {"family", family},
               {"after-exec", [] { keep_at(100, after_exec); }},
               {"brood", brood},
               {"plugins", plugins},
               {"passing-file", passing_file},
               {"modes", modes},
               {"team", team},
               {"callers", outermost}});
}
