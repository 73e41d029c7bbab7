// SPDX-License-Identifier: GPL-2.0
#include "snippet.h"

#include <sys/syscall.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <stdexcept>

namespace {

constexpr int kEnableShadowStack = 0x5001;
constexpr int kDisableShadowStack = 0x5002;

// This is inline because it must not return from a function on another stack than the call's.
[[gnu::always_inline]] inline int64_t ControlShadowStack(int request) {
  int64_t result = SYS_arch_prctl;
  asm volatile("syscall" : "+a"(result) : "D"(request), "S"(1) : "rcx", "r11", "memory");
  return result;
}

sigjmp_buf way_out;
Fault caught;

void OnFault(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  caught = {registers[REG_TRAPNO], registers[REG_ERR]};
  ControlShadowStack(kDisableShadowStack);
  siglongjmp(way_out, 1);
}

}  // namespace

std::optional<Fault> FaultOf(const std::function<void()>& action) {
  struct sigaction handler = {};
  handler.sa_sigaction = OnFault;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &handler, nullptr);
  sigaction(SIGILL, &handler, nullptr);

  std::optional<Fault> fault;
  if (sigsetjmp(way_out, 1) == 0) {
    action();
  } else {
    fault = caught;
  }
  signal(SIGSEGV, SIG_DFL);
  signal(SIGILL, SIG_DFL);
  return fault;
}

void WithShadowStack(Workload* snippet, uint64_t argument, void* data) {
  if (ControlShadowStack(kEnableShadowStack) != 0) throw std::runtime_error("no shadow stack");
  snippet(argument, data);
  ControlShadowStack(kDisableShadowStack);
}
