// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Catches floating-point exceptions by unmasking them in a thread's MXCSR. They are unmasked only
// while the thread runs its own code, so new threads, signal frames and samples get the program's
// MXCSR. Sets of exceptions are FpException bits.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "recorder/tracee.h"

namespace perfregs::detail::recorder {

class ThreadTraps {
 public:
  ThreadTraps(Tracee tracee, unsigned wanted) : tracee_(tracee), wanted_(wanted) {}

  // What the program has done to the masks since the last stop.
  struct Meddling {
    unsigned missed = 0;    // exceptions that it has masked again, and then raised
    bool unmasked = false;  // it has put back an MXCSR that it saved while the traps were on
  };

  // Without `unmask`, only catches the exceptions that the program unmasks in that way.
  void arm(bool unmask);
  // At each stop.
  Meddling disarm();
  bool armed() const { return armed_; }
  // Leaves these exceptions masked for a while.
  void rest(unsigned exceptions, uint64_t until);

  // At the stop for a SIGFPE: if it may be ours, prepares a single step over the instruction.
  bool begin_step_over();
  // After that step, or in its stead. Returns the wanted exceptions that the instruction raised.
  unsigned end_step_over(bool stepped);

 private:
  unsigned ours(const user_fpregs_struct& fp) const;

  Tracee tracee_;
  unsigned wanted_;
  bool ever_armed_ = false;
  bool armed_ = false;
  unsigned unmasked_ = 0;
  unsigned resting_ = 0;
  uint64_t rest_ends_ = 0;
  unsigned flags_when_armed_ = 0;
  unsigned flags_at_fault_ = 0;
};

// Keeps a flood of exceptions from stalling the run or filling the file.
class TrapBudget {
 public:
  struct Verdict {
    bool record;
    bool rest;
  };

  // `image` tells the address spaces apart.
  Verdict judge(uint64_t image, uint64_t ip, uint64_t time);
  // The trap that was judged last has been stepped over.
  void stepped(uint64_t time);

  uint64_t traps() const { return traps_; }
  uint64_t rests() const { return rests_; }

 private:
  std::unordered_map<uint64_t, unsigned> hits_;
  uint64_t judged_at_ = 0;
  uint64_t step_time_ = 0;
  uint64_t paid_until_ = 0;
  uint64_t traps_ = 0;
  uint64_t rests_ = 0;
};

}  // namespace perfregs::detail::recorder
