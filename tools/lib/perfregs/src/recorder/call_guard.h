// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Keeps a thread's system calls as they would be without a tracer.
//
// Our interrupt acts on a system call as a signal does. So does a signal that the program ignores,
// which the kernel would have dropped had the thread not been traced. The kernel restarts most
// calls by itself. The rest fail with EINTR or transfer too little, and are mended here.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/cpu_meter.h"
#include "recorder/interrupted_call.h"

namespace perfregs::detail::recorder {

class CallGuard {
 public:
  explicit CallGuard(Tracee tracee) : tracee_(tracee) {}

  // While this holds, the thread must stop at system calls.
  bool active() const { return wait_ || transfer_; }
  bool transferring() const { return transfer_.has_value(); }
  // When to interrupt the thread, because its restarted wait should be over.
  uint64_t deadline() const { return wait_ ? wait_->deadline : kNever; }

  // At the stop for an interrupt, or for `signal`.
  void mend(const Gprs& gprs, Memory& memory, CpuMeter& meter, int signal = 0);
  // At the stop after a system call.
  void returned(const Gprs& gprs);
  // Lets the call return with what it has done so far.
  void give_up();

 private:
  struct Wait {
    uint64_t deadline;
    int64_t result;
  };

  struct Transfer {
    Gprs outcome;  // the program's registers, with the bytes so far as the result
    Remainder rest;
  };

  void restart(Gprs gprs, Memory& memory, CpuMeter& meter);

  Tracee tracee_;
  std::optional<Wait> wait_;
  std::optional<Transfer> transfer_;
};

}  // namespace perfregs::detail::recorder
