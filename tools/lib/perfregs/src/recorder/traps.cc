// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/traps.h"

#include <algorithm>

#include "perfregs/recorder_data.h"

namespace perfregs::detail::recorder {
namespace {

constexpr unsigned kExceptionFlags = 0x3f;
constexpr unsigned kInexact = 0x20;
constexpr unsigned kFlagsToMasks = 7;

}  // namespace

// An exception that is unmasked in MXCSR may be our doing even when we did not arm it last, since
// programs save and restore MXCSR. But feenableexcept() and its like unmask it for the x87 too.
unsigned ThreadTraps::ours(const user_fpregs_struct& fp) const { return wanted_ & fp.cwd; }

void ThreadTraps::arm(bool unmask) {
  user_fpregs_struct fp = tracee_.fp();
  if (!std::exchange(ever_armed_, true)) wanted_ &= fp.mxcsr >> kFlagsToMasks;
  if (resting_ != 0 && now() >= rest_ends_) resting_ = 0;
  flags_when_armed_ = fp.mxcsr & kExceptionFlags;
  unmasked_ = unmask ? ours(fp) & ~resting_ : 0;
  fp.mxcsr &= ~(unmasked_ << kFlagsToMasks);
  if (unmasked_ != 0) tracee_.set(fp);
  armed_ = true;
}

ThreadTraps::Meddling ThreadTraps::disarm() {
  armed_ = false;
  if (!ever_armed_) return {};
  user_fpregs_struct fp = tracee_.fp();
  const unsigned expected = std::exchange(unmasked_, 0);
  const unsigned found = ours(fp) & ~(fp.mxcsr >> kFlagsToMasks);
  fp.mxcsr |= found << kFlagsToMasks;
  if (found != 0) tracee_.set(fp);
  return {.missed = expected & ~found & fp.mxcsr & ~flags_when_armed_,
          .unmasked = (found & ~expected) != 0};
}

void ThreadTraps::rest(unsigned exceptions, uint64_t until) {
  resting_ |= exceptions;
  rest_ends_ = until;
}

// The flags are sticky, so they are cleared for the step to show which ones it sets. If the program
// has unmasked the exception for itself, the step raises SIGFPE again.
bool ThreadTraps::begin_step_over() {
  constexpr unsigned kX87Fault = 0x80;
  if (!ever_armed_) return false;
  const int cause = tracee_.signal().si_code;
  user_fpregs_struct fp = tracee_.fp();
  if (cause < FPE_FLTDIV || cause > FPE_FLTINV || (fp.swd & kX87Fault) != 0 ||
      (fp.mxcsr & ours(fp)) == 0) {
    return false;
  }
  flags_at_fault_ = fp.mxcsr & kExceptionFlags;
  fp.mxcsr &= ~kExceptionFlags;
  tracee_.set(fp);
  return true;
}

unsigned ThreadTraps::end_step_over(bool stepped) {
  user_fpregs_struct fp = tracee_.fp();
  unsigned raised = fp.mxcsr & wanted_;
  // An exact denormal result is an underflow only while that is unmasked, so the program must not
  // find the flag that the fault set. An earlier, real underflow will have set "inexact" as well.
  if (stepped && raised == 0) {
    raised = wanted_ & flags_at_fault_ & kFpUnderflow;
    const bool was_set =
        (flags_when_armed_ & kFpUnderflow) != 0 && (flags_at_fault_ & kInexact) != 0;
    if (!was_set) flags_at_fault_ &= ~raised;
  }
  fp.mxcsr |= flags_at_fault_;
  tracee_.set(fp);
  return raised;
}

// The first hits of each instruction are free. Later ones share an allowance, and are recorded only
// when that runs out, which shows that they go on. On a busy machine each stop waits for a CPU, so
// a hit costs more of the allowance there.
TrapBudget::Verdict TrapBudget::judge(uint64_t image, uint64_t ip, uint64_t time) {
  constexpr unsigned kFreeHits = 16;
  constexpr size_t kMaxPlaces = 1 << 16;
  constexpr uint64_t kBurst = 4 * kSecond;
  ++traps_;
  judged_at_ = time;
  if (hits_.size() == kMaxPlaces) hits_.clear();
  unsigned& hits = hits_[ip ^ image << 47];
  if (hits < kFreeHits) {
    ++hits;
    return {.record = true, .rest = false};
  }
  const bool spent = paid_until_ > time + kBurst;
  if (spent) {
    ++rests_;
  } else {
    const uint64_t cost = std::clamp(20 * step_time_, kMillisecond, 100 * kMillisecond);
    paid_until_ = std::max(paid_until_, time) + cost;
  }
  return {.record = spent, .rest = spent};
}

void TrapBudget::stepped(uint64_t time) { step_time_ = time - judged_at_; }

}  // namespace perfregs::detail::recorder
