// SPDX-License-Identifier: GPL-2.0
// User shadow stacks.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "snippet.h"

namespace {

constexpr int64_t kPageFault = 14;
constexpr int64_t kControlProtection = 21;
constexpr int64_t kUserWriteToPresentPage = 7;
constexpr int64_t kShadowStackAccess = 0x40;

// arch_prctl(ARCH_SHSTK_ENABLE, ARCH_SHSTK_WRSS)
#define ALLOW_WRSS "push rsi; mov eax, 158; mov edi, 0x5001; mov esi, 2; syscall; pop rsi;"

// What `snippet` stores at RSI.
std::array<uint64_t, 4> Results(Workload* snippet, uint64_t argument = 0) {
  std::array<uint64_t, 4> results = {};
  WithShadowStack(snippet, argument, results.data());
  return results;
}

std::optional<Fault> FaultIn(Workload* snippet, uint64_t argument = 0) {
  return FaultOf([&] { Results(snippet, argument); });
}

TEST(ShadowStack, WhileOffItsInstructionsDoNothingOrFault) {
  uint64_t value = 0;
  SNIPPET("mov eax, 7; rdsspq rax; mov [rsi], rax")(0, &value);
  EXPECT_EQ(value, 7U);
  for (Workload* snippet : {SNIPPET("incsspq rdi"), SNIPPET("wrssq [rsi], rdi"),
                            SNIPPET("rstorssp [rsi]"), SNIPPET("saveprevssp")}) {
    EXPECT_EQ(FaultOf([&] { snippet(0, &value); }), kInvalidOpcode);
  }
}

TEST(ShadowStack, FollowsCallsAndReturns) {
#define CALLEE                                                      \
  "rdsspq rax; mov [rsi + 8], rax; mov rax, [rax]; sub rax, [rsp];" \
  "mov [rsi + 16], rax;"
#define AROUND(call, ret)                           \
  SNIPPET("rdsspq rax; mov [rsi], rax;" call        \
          "; rdsspq rax; mov [rsi + 24], rax; ret;" \
          "1:" CALLEE ret)
  for (Workload* snippet :
       {AROUND("call 1f", "ret"), AROUND("lea rax, [rip + 1f]; call rax", "ret"),
        AROUND("push rax; call 1f", "ret 8")}) {
    const auto [before, inside, difference_of_entries, after] = Results(snippet);
    EXPECT_NE(before, 0U);
    EXPECT_EQ(inside, before - 8);
    EXPECT_EQ(difference_of_entries, 0U);
    EXPECT_EQ(after, before);
  }
}

TEST(ShadowStack, ACallToTheNextInstructionPushesNothing) {
  const auto results =
      Results(SNIPPET("rdsspq rax; call 1f; 1: rdsspq rcx; pop rdx; mov [rsi], rax;"
                      "mov [rsi + 8], rcx"));
  EXPECT_EQ(results[1], results[0]);
}

TEST(ShadowStack, CallsThatFaultOnEitherStackPushOnce) {
  constexpr uint64_t kDepth = 100000;
  const auto [top, bottom, ordinary_top, ordinary_bottom] =
      Results(SNIPPET("rdsspq rax; mov [rsi], rax; mov [rsi + 16], rsp;"
                      "1: dec rdi; js 2f; call 1b; ret;"
                      "2: rdsspq rax; mov [rsi + 8], rax; mov [rsi + 24], rsp"),
              kDepth);
  EXPECT_EQ(top - bottom, 8 * kDepth);
  EXPECT_EQ(ordinary_top - ordinary_bottom, 8 * kDepth);
}

TEST(ShadowStack, AChangedReturnAddressFaults) {
  EXPECT_EQ(FaultIn(SNIPPET("call 1f; nop; ret; 1: inc qword ptr [rsp]")),
            (Fault{kControlProtection, 1}));
}

TEST(ShadowStack, IncsspUnwinds) {
  EXPECT_EQ(FaultIn(SNIPPET("call 1f; ud2; 1: call 2f; ud2; 2: add rsp, 16; incsspq rdi"), 0x102),
            std::nullopt);
  EXPECT_EQ(FaultIn(SNIPPET("incsspq rdi"), 200).value_or(Fault{}).vector, kPageFault);
}

TEST(ShadowStack, OnlyWrssWritesIt) {
  EXPECT_EQ(FaultIn(SNIPPET("rdsspq rax; mov [rax], rax")),
            (Fault{kPageFault, kUserWriteToPresentPage}));
  EXPECT_EQ(FaultIn(SNIPPET("rdsspq rax; wrssq [rax - 8], rax")), kInvalidOpcode);
  EXPECT_EQ(FaultIn(SNIPPET("rdsspq rax; wrussq [rax - 8], rax")), kGeneralProtection);
  EXPECT_EQ(FaultIn(SNIPPET(ALLOW_WRSS "rdsspq rax; wrssq [rax - 12], rax")), kGeneralProtection);
  EXPECT_EQ(FaultIn(SNIPPET(ALLOW_WRSS "wrssq [rsi], rax")),
            (Fault{kPageFault, kUserWriteToPresentPage | kShadowStackAccess}));
  EXPECT_EQ(Results(SNIPPET(ALLOW_WRSS "rdsspq rax; mov rcx, -1; wrssq [rax - 8], rcx; mov ecx, 5;"
                                       "wrssd [rax - 8], ecx; mov rax, [rax - 8];"
                                       "mov [rsi], rax"))[0],
            0xffffffff00000005);
}

TEST(ShadowStack, SwitchesToAnotherAndBack) {
  constexpr int kMapShadowStack = 453;
  constexpr int kWithToken = 1;
  const uint64_t end = syscall(kMapShadowStack, 0, 4096, kWithToken) + 4096;
  const auto [before, other, after, unused] =
      Results(SNIPPET("rdsspq rax; mov [rsi], rax; rstorssp [rdi - 8]; saveprevssp;"
                      "rdsspq rcx; mov [rsi + 8], rcx; rstorssp [rax - 8]; saveprevssp;"
                      "rdsspq rcx; mov [rsi + 16], rcx"),
              end);
  EXPECT_EQ(other, end);
  EXPECT_EQ(after, before);
  EXPECT_EQ(FaultIn(SNIPPET("rstorssp [rdi - 16]"), end), (Fault{kControlProtection, 4}));
}

uint64_t ssp_in_handler;
void NoteSsp(int /*signal*/) { asm volatile("rdsspq %0" : "=r"(ssp_in_handler)); }

// The kernel pushes a token and the handler's return address with WRUSS.
TEST(ShadowStack, ASignalHandlerRunsTwoEntriesDown) {
  signal(SIGTRAP, NoteSsp);
  const auto results =
      Results(SNIPPET("rdsspq rax; mov [rsi], rax; int3; rdsspq rax; mov [rsi + 8], rax"));
  signal(SIGTRAP, SIG_DFL);
  EXPECT_EQ(ssp_in_handler, results[0] - 16);
  EXPECT_EQ(results[1], results[0]);
}

// The parent's call must not change the entry that the child returns through.
TEST(ShadowStack, IsCopiedOnWriteAfterFork) {
  const auto results =
      Results(SNIPPET("call 1f; test eax, eax; jz 2f; mov [rsi], rax; call 3f; ret;"
                      "1: mov eax, 57; syscall; test eax, eax; jnz 3f;"  // fork()
                      "mov eax, 24; syscall; xor eax, eax; ret;"         // sched_yield()
                      "2: mov eax, 60; mov edi, 42; syscall;"            // exit(42)
                      "3:"));
  int status = 0;
  waitpid(static_cast<pid_t>(results[0]), &status, 0);
  EXPECT_EQ(status, W_EXITCODE(42, 0));
}

}  // namespace
