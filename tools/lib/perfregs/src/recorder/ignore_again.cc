// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/ignore_again.h"

#include <sys/syscall.h>

#include <bit>

namespace perfregs::detail::recorder {
namespace {

// Just below the stack pointer there is always memory, and no other thread uses it.
uint64_t scratch_word(const Gprs& gprs, size_t n) { return gprs.rsp - 32 + 8 * n; }

}  // namespace

IgnoreAgain::IgnoreAgain(Tracee tracee, uint64_t signals, uint64_t call_address)
    : tracee_(tracee),
      signals_(signals),
      call_address_(call_address),
      gprs_(tracee.gprs()),
      blocked_(tracee.blocked()) {
  tracee_.set_blocked(UINT64_MAX);
  for (size_t n = 0; n < stack_.size(); ++n) {
    stack_[n] = tracee_.peek(scratch_word(gprs_, n));
    tracee_.poke(scratch_word(gprs_, n), n == 0 ? reinterpret_cast<uint64_t>(SIG_IGN) : 0);
  }
  call_next();
}

void IgnoreAgain::call_next() {
  const int signal = std::countr_zero(signals_) + 1;
  signals_ &= ~signal_bit(signal);
  Gprs call = gprs_;
  call.rip = call_address_;
  if (call.is_64_bit()) {
    call.rax = SYS_rt_sigaction;
    call.rdi = signal;
    call.rsi = scratch_word(gprs_, 0);
    call.r10 = sizeof(uint64_t);
  } else {
    call.rax = kI386RtSigaction;
    call.rbx = signal;
    call.rcx = scratch_word(gprs_, 0);
    call.rsi = sizeof(uint64_t);
  }
  call.rdx = 0;
  tracee_.set(call);
}

bool IgnoreAgain::returned() {
  if (signals_ != 0) {
    call_next();
    return false;
  }
  for (size_t n = 0; n < stack_.size(); ++n) tracee_.poke(scratch_word(gprs_, n), stack_[n]);
  tracee_.set(gprs_);
  tracee_.set_blocked(blocked_);
  return true;
}

}  // namespace perfregs::detail::recorder
