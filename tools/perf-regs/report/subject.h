// SPDX-License-Identifier: GPL-2.0
// A report, together with the recordings that it describes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "perfregs/analysis.h"

namespace perfregs::cli {

struct Subject {
  Subject(std::string name, std::span<const Recording> recordings, const Report& report)
      : name(std::move(name)), recordings(recordings), report(report) {}
  Subject(std::string name, const Recording& recording, const Report& report)
      : Subject(std::move(name), std::span(&recording, 1), report) {}

  // `event` is that of a place in the report, so it has samples.
  const EventReport& summary(size_t event) const {
    return *std::ranges::find(report.events, event, &EventReport::event);
  }
  const Event& event(size_t index) const { return summary(index).attributes; }
  // The share of its event that a function, a loop or an instruction has.
  double share(const Place& place, double weight) const {
    return ratio_of(weight, summary(place.event).weight);
  }
  const InstructionReport& instruction(const Finding& finding) const {
    return report.instructions[finding.instruction];
  }

  // A count over all recordings, whatever the filters: total(&Totals::samples).
  uint64_t total(uint64_t Totals::* count) const {
    uint64_t sum = 0;
    for (const Recording& recording : recordings) sum += recording.totals().*count;
    return sum;
  }
  // When the first recording was written, in nanoseconds since 1970; 0 if that is not known.
  int64_t written() const { return recordings.front().metadata().modified_ns; }
  Arch arch() const { return recordings.front().metadata().arch; }

  std::string name;
  std::span<const Recording> recordings;
  const Report& report;
};

}  // namespace perfregs::cli
