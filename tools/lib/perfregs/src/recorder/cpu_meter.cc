// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/cpu_meter.h"

#include <algorithm>
#include <array>

namespace perfregs::detail::recorder {

CpuMeter::CpuMeter(pid_t tid, uint64_t period)
    : period_(period), schedstat_file_(tid, "schedstat"), stat_file_(tid, "stat") {}

TaskStat CpuMeter::read_stat() {
  std::array<char, 1024> buffer;
  return TaskStat::parse(stat_file_.read(buffer));
}

CpuMeter::Use CpuMeter::read_use() {
  static const bool kHasSchedstat = access("/proc/self/schedstat", R_OK) == 0;
  if (!kHasSchedstat) {
    const TaskStat stat = read_stat();
    return {.ran = stat.cpu_time, .turns = seen_.turns + (stat.state == 'R' ? 1 : 0)};
  }
  std::array<char, 80> buffer;
  std::string_view text = schedstat_file_.read(buffer);
  if (text.empty()) return seen_;
  return {take_number(text), take_number(text), take_number(text)};
}

void CpuMeter::start_now() { accounted_ = left_out_ = due_at_ = seen_.ran = read_use().ran; }

uint64_t CpuMeter::poll() {
  const Use use = read_use();
  if (use == seen_) {
    ++still_polls_;
    return 0;
  }
  still_polls_ = 0;
  stat_ = read_stat();
  changed_at_ = now();
  return use.ran - std::exchange(seen_, use).ran;
}

// State R includes waiting for a CPU, but then nothing moves between two looks.
bool CpuMeter::due() const {
  return still_polls_ == 0 && stat_.state == 'R' && seen_.ran + period_ >= due_at_;
}

// A thread that works in short bursts is caught only if every tick looks for it.
bool CpuMeter::dormant() const {
  const bool owed_a_sample = seen_.ran >= accounted_ + period_;
  return still_polls_ >= (owed_a_sample ? 1000 : 4);
}

uint64_t CpuMeter::time_used() { return std::max(read_use().ran, left_out_) - left_out_; }

uint64_t CpuMeter::claim(uint64_t tick, bool in_call) {
  const Use use = read_use();
  // A thread that was waiting for a CPU before we woke was not using one. If it was preempted, its
  // IP is as good as any. If it had just been woken, its time was spent somewhere else.
  const bool was_waiting = use.waited - seen_.waited > now() - tick;
  if (was_waiting && (in_call || use.ran - accounted_ < period_)) return 0;

  // The time after a thread's last sample is never seen, and for a short-lived thread that is most
  // of it. A whole period for the first sample makes up for that on average.
  if (!std::exchange(sampled_, true) && use.ran - accounted_ < period_) {
    accounted_ = use.ran - period_;
  }
  constexpr uint64_t kMostToCatchUp = 20 * kMillisecond;
  due_at_ = std::max(due_at_, use.ran - std::min(use.ran, kMostToCatchUp)) + period_;
  claimed_at_ = use.ran;
  return use.ran - accounted_;
}

void CpuMeter::spend(uint64_t time) {
  accounted_ += time;
  sampled_time_ += time;
}

// A step costs the thread thousands of times what the instruction does.
void CpuMeter::leave_out_steps() {
  const uint64_t time = std::max(read_use().ran, claimed_at_) - claimed_at_;
  accounted_ += time;
  left_out_ += time;
  due_at_ += time;
}

uint64_t CpuMeter::asleep_since() {
  const bool only_woken_now = stat_.state == 'S' && read_use().turns == seen_.turns + 1;
  return only_woken_now ? changed_at_ : now();
}

}  // namespace perfregs::detail::recorder
