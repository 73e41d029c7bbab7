// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The ptrace requests on one thread. Any of them fails if the thread has just been killed. That
// needs no handling, since the report of its death follows.
#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>

#include <cerrno>
#include <cstdint>

#include "recorder/system.h"

namespace perfregs::detail::recorder {

// The kernel's own error numbers for a system call that it may start again.
constexpr int64_t kRestartFirst = 512;
constexpr int64_t kRestartUnlessHandled = 514;
constexpr int64_t kRestartLast = 516;

constexpr uint64_t kCallInstructionBytes = 2;
constexpr uint64_t kI386RtSigaction = 174;

// In this layout also for 32-bit code.
struct Gprs : user_regs_struct {
  bool is_64_bit() const { return cs != 0x23; }
  bool in_call() const { return static_cast<int32_t>(orig_rax) >= 0; }
  int64_t result() const { return static_cast<int64_t>(rax); }
  bool call_was_interrupted() const {
    return in_call() &&
           (result() == -EINTR || (result() <= -kRestartFirst && result() >= -kRestartLast));
  }
};

class Tracee {
 public:
  explicit Tracee(pid_t tid) : tid_(tid) {}

  pid_t tid() const { return tid_; }

  bool seize() const {
    return request(PTRACE_SEIZE, 0,
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD);
  }
  bool interrupt() const { return request(PTRACE_INTERRUPT, 0, 0); }
  void resume(__ptrace_request how, int signal = 0) const { request(how, 0, signal); }

  Gprs gprs() const { return get<Gprs>(PTRACE_GETREGS); }
  void set(const Gprs& gprs) const { request(PTRACE_SETREGS, 0, address(gprs)); }

  // The x87 and SSE state. Setting it leaves the upper parts of the vector registers alone.
  user_fpregs_struct fp() const { return get<user_fpregs_struct>(PTRACE_GETFPREGS); }
  void set(const user_fpregs_struct& fp) const { request(PTRACE_SETFPREGS, 0, address(fp)); }

  uint64_t blocked() const { return get<uint64_t>(PTRACE_GETSIGMASK, sizeof(uint64_t)); }
  void set_blocked(uint64_t mask) const { request(PTRACE_SETSIGMASK, sizeof(mask), address(mask)); }

  uint64_t peek(uint64_t at) const { return ptrace(PTRACE_PEEKDATA, tid_, at, nullptr); }
  void poke(uint64_t at, uint64_t word) const { request(PTRACE_POKEDATA, at, word); }

  siginfo_t signal() const { return get<siginfo_t>(PTRACE_GETSIGINFO); }
  pid_t event_tid() const { return static_cast<pid_t>(get<unsigned long>(PTRACE_GETEVENTMSG)); }

  // At a system call stop: whether it is the one before the call.
  bool entering_call() const {
    return get<uint8_t>(PTRACE_GET_SYSCALL_INFO, sizeof(uint8_t)) == PTRACE_SYSCALL_INFO_ENTRY;
  }

  // Whether an instruction has raised this signal, and the thread has yet to stop for it.
  bool fault_is_pending(int signal) const {
    siginfo_t info{};
    __ptrace_peeksiginfo_args which = {.off = 0, .flags = 0, .nr = 1};
    for (; ptrace(PTRACE_PEEKSIGINFO, tid_, &which, &info) == 1; ++which.off) {
      if (info.si_signo == signal && info.si_code > 0) return true;
    }
    return false;
  }

 private:
  template <typename T>
  static uintptr_t address(const T& object) {
    return reinterpret_cast<uintptr_t>(&object);
  }

  template <typename T>
  T get(__ptrace_request what, uintptr_t argument = 0) const {
    T value{};
    ptrace(what, tid_, argument, &value);
    return value;
  }

  bool request(__ptrace_request what, uintptr_t argument, uintptr_t data) const {
    return ptrace(what, tid_, argument, data) >= 0;
  }

  pid_t tid_;
};

// If a thread blocks the signal of a fault or a single step, the kernel unblocks it for good and
// removes the process's handler. So we unblock such signals for as long as we may cause them.
class BorrowedSignals {
 public:
  void borrow(Tracee tracee, uint64_t signals) {
    const uint64_t blocked = tracee.blocked();
    borrowed_ = blocked & signals;
    if (borrowed_ != 0) tracee.set_blocked(blocked & ~borrowed_);
  }

  void give_back(Tracee tracee) {
    if (borrowed_ != 0) tracee.set_blocked(tracee.blocked() | std::exchange(borrowed_, 0));
  }

 private:
  uint64_t borrowed_ = 0;
};

}  // namespace perfregs::detail::recorder
