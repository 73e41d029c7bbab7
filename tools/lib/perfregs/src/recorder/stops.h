// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Deals with each kind of ptrace stop, and sets the thread going again.
#pragma once

#include "perfregs/recorder.h"
#include "recorder/sampler.h"

namespace perfregs::detail::recorder {

class Stops {
 public:
  Stops(const RecordOptions& options, Records& records, MappedFiles& files)
      : options_(options), records_(records), sampler_(records, files) {}

  // `status` is from waitpid(). Returns false if the thread is no longer traced.
  bool handle(Thread& thread, int status);

  // From now on the traps stay off, unless the program itself brings them back.
  void stop_unmasking() { unmasking_ = false; }
  // Whether it has done so since this was last asked.
  bool traps_came_back() { return std::exchange(traps_came_back_, false); }
  // From now on nothing is recorded, and threads are let go as they stop. One whose transfer we
  // are completing is kept until `patience_ends`.
  void wind_down(uint64_t patience_ends) {
    winding_down_ = true;
    patience_ends_ = patience_ends;
  }
  // Looks at which signals the process ignores.
  void check_signals(Thread& thread);

  const TrapBudget& trap_budget() const { return budget_; }
  unsigned missed_traps() const { return missed_traps_; }

 private:
  // Each of these returns as handle() does.
  bool on_own_call(Thread& thread, int status);
  bool on_call(Thread& thread);
  bool on_interrupt(Thread& thread);
  bool on_group_stop(Thread& thread);
  bool on_signal(Thread& thread, int signal);
  bool on_step(Thread& thread);
  bool on_trap(Thread& thread, const Gprs& gprs, Memory& memory);
  bool finish_trap(Thread& thread, const Gprs& gprs);
  bool resume(Thread& thread, const Gprs& gprs, int signal = 0);

  void take_sample(Thread& thread, const Gprs& gprs, Memory& memory, uint64_t time_used);
  void plan_step(Thread& thread, const Gprs& gprs, Memory& memory, Steps steps);
  bool can_step(const Thread& thread, const Gprs& gprs, Memory& memory);
  void run_on(Thread& thread, int signal = 0) const;

  const RecordOptions& options_;
  Records& records_;
  Sampler sampler_;
  TrapBudget budget_;
  Snapshot snapshot_;
  unsigned missed_traps_ = 0;
  bool unmasking_ = true;
  bool traps_came_back_ = false;
  bool winding_down_ = false;
  uint64_t patience_ends_ = 0;
};

}  // namespace perfregs::detail::recorder
