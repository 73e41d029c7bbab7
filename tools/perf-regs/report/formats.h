// SPDX-License-Identifier: GPL-2.0
// The three ways to write a report.
#pragma once

#include <cstddef>
#include <string>

#include "perfregs/analysis.h"

namespace perfregs::cli {

// A report, and the recording that it is of.
struct Subject {
  const std::string& path;
  const Recording& recording;
  const Report& report;

  const Event& event(size_t index) const { return recording.events()[index]; }
  // Samples of an event that passed the filters.
  uint64_t samples_of(size_t event) const {
    for (const EventReport& summary : report.events) {
      if (summary.event == event) return summary.samples;
    }
    return 0;
  }
};

// At most `limit` rows of each list, or all for 0.
std::string as_text(const Subject& subject, size_t limit);
std::string as_json(const Subject& subject);
std::string as_html(const Subject& subject);

}  // namespace perfregs::cli
