// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Follows a thread's CPU time, to say when it is due a sample and how much time that stands for.
#pragma once

#include <cstdint>

#include "recorder/proc.h"

namespace perfregs::detail::recorder {

class CpuMeter {
 public:
  CpuMeter(pid_t tid, uint64_t period);

  // Leaves out the time that the thread has used so far.
  void start_now();

  // Looks at the thread, and returns the CPU time that it has used since the last look.
  uint64_t poll();
  // As of the last look.
  bool due() const;
  const TaskStat& stat() const { return stat_; }
  // After an exec.
  void forget_name() { stat_.name.clear(); }
  // Whether it has been still for so long that it needs no look at every tick.
  bool dormant() const;

  // The CPU time that there was to sample, and the time that samples stand for. Ask before the
  // thread is reaped.
  uint64_t time_used();
  uint64_t time_sampled() const { return sampled_time_; }

  // The rest are for a stopped thread.

  // Returns the time for which a sample now stands, or 0 if the stop would misrepresent it.
  // `tick` is when the tracer woke up to interrupt the thread.
  uint64_t claim(uint64_t tick, bool in_call);
  // Time that was claimed but not spent goes to the next claim.
  void spend(uint64_t time);
  // Leaves out the time since the last claim, which the thread has spent on our single steps.
  void leave_out_steps();
  // A moment at which the sleep that the thread was woken from had begun.
  uint64_t asleep_since();

 private:
  struct Use {
    bool operator==(const Use&) const = default;

    uint64_t ran = 0;     // behind by up to a scheduler tick while the thread is on a CPU
    uint64_t waited = 0;  // for a CPU; a wait counts when it ends
    uint64_t turns = 0;   // on a CPU
  };

  Use read_use();
  TaskStat read_stat();

  uint64_t period_;
  ProcFile schedstat_file_;
  ProcFile stat_file_;
  Use seen_;
  TaskStat stat_;
  uint64_t changed_at_ = 0;
  unsigned still_polls_ = 0;
  uint64_t accounted_ = 0;
  uint64_t left_out_ = 0;
  uint64_t sampled_time_ = 0;
  uint64_t claimed_at_ = 0;
  uint64_t due_at_ = 0;
  bool sampled_ = false;
};

}  // namespace perfregs::detail::recorder
