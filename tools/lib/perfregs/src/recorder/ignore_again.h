// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// When an instruction raises a signal that the process ignores, the kernel restores the default
// action. This makes a thread undo that, with system calls of our making.
#pragma once

#include <array>
#include <cstdint>

#include "recorder/tracee.h"

namespace perfregs::detail::recorder {

class IgnoreAgain {
 public:
  // Sets up the first call. `call_address` is that of any system call instruction in the process.
  // The thread must then be resumed with stops at system calls.
  IgnoreAgain(Tracee tracee, uint64_t signals, uint64_t call_address);

  // At the stop after each call. Returns true once the thread is back as it was.
  bool returned();

 private:
  void call_next();

  Tracee tracee_;
  uint64_t signals_;
  uint64_t call_address_;
  Gprs gprs_;
  uint64_t blocked_;
  std::array<uint64_t, 4> stack_{};  // what the struct sigaction has displaced
};

}  // namespace perfregs::detail::recorder
