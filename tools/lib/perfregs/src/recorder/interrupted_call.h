// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads a stopped thread's registers as a system call that is about to return.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recorder/memory.h"
#include "recorder/tracee.h"

namespace perfregs::detail::recorder {

// A wait that would start its whole timeout again if it were restarted.
struct Timeout {
  uint64_t length;
  int64_t result;  // of the call, when the time is up
};

// The rest of a transfer that a signal, or our interrupt, has cut short.
struct Remainder {
  struct Piece {
    uint64_t address;
    uint64_t bytes;
  };

  // The registers that make the thread transfer the first piece.
  Gprs next_call() const;
  void advance(uint64_t bytes);

  Gprs call;  // at the system call instruction, with all but the piece filled in
  unsigned long long user_regs_struct::* address_register;  // null if the call takes no address
  unsigned long long user_regs_struct::* bytes_register;
  std::vector<Piece> pieces;
};

// After an exec, or at the start of a signal handler, the registers name a call all the same.
bool follows_call_instruction(const Gprs& gprs, Memory& memory);

// For a call that has failed with EINTR.
bool can_restart(const Gprs& gprs);
std::optional<Timeout> timeout_of(const Gprs& gprs, Memory& memory);

// For a call that has succeeded. Nothing if it is complete, or may be short of its own accord.
std::optional<Remainder> remainder_of(pid_t tid, const Gprs& gprs, Memory& memory);

}  // namespace perfregs::detail::recorder
