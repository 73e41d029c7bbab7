// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/call_guard.h"

namespace perfregs::detail::recorder {

void CallGuard::mend(const Gprs& gprs, Memory& memory, CpuMeter& meter, int signal) {
  const bool failed = gprs.in_call() && gprs.result() == -EINTR && can_restart(gprs);
  std::optional<Remainder> rest;
  if (gprs.in_call() && gprs.result() > 0 && !transfer_) {
    rest = remainder_of(tracee_.tid(), gprs, memory);
  }
  if (!failed && !rest && !active()) return;

  if (signal != 0 && (TaskStatus(tracee_.tid()).number("SigCgt", 16) & signal_bit(signal)) != 0) {
    give_up();
  } else if (failed) {
    restart(gprs, memory, meter);
  } else if (rest) {
    tracee_.set(rest->next_call());
    transfer_ = {gprs, std::move(*rest)};
  }
}

// If a signal with a handler arrives meanwhile, the kernel turns our error number back into EINTR.
void CallGuard::restart(Gprs gprs, Memory& memory, CpuMeter& meter) {
  gprs.rax = -kRestartUnlessHandled;
  if (!wait_) {
    if (const std::optional<Timeout> timeout = timeout_of(gprs, memory)) {
      wait_ = {meter.asleep_since() + timeout->length, timeout->result};
    }
  } else if (now() >= wait_->deadline) {
    gprs.rax = wait_->result;
    wait_.reset();
  }
  tracee_.set(gprs);
}

void CallGuard::returned(const Gprs& gprs) {
  if (gprs.result() != -EINTR) wait_.reset();
  if (!transfer_) return;
  if (gprs.result() > 0) {
    transfer_->outcome.rax += gprs.rax;
    transfer_->rest.advance(gprs.rax);
  }
  if (!transfer_->rest.pieces.empty() && (gprs.result() > 0 || gprs.call_was_interrupted())) {
    tracee_.set(transfer_->rest.next_call());
  } else {
    give_up();
  }
}

void CallGuard::give_up() {
  if (transfer_) {
    // No longer in a call, so that the next stop does not take the transfer up again.
    transfer_->outcome.orig_rax = UINT64_MAX;
    tracee_.set(transfer_->outcome);
  }
  transfer_.reset();
  wait_.reset();
}

}  // namespace perfregs::detail::recorder
