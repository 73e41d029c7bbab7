// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Applies the filters.
#pragma once

#include <vector>

#include "perfregs/analysis.h"
#include "symbols/machine.h"

namespace perfregs::detail {

class Selection {
 public:
  // Throws std::invalid_argument if a filter names no event, or asks for times that are not there.
  Selection(const Filters& filters, std::span<const Event> events, const Machine& machine);

  // `event` is the sample's, in the constructor's list.
  bool has(size_t event, const Sample& sample) const {
    return events_[event] != 0 && (any_task_ || has_task(sample));
  }
  bool has_every_location() const {
    return filters_.binaries.empty() && filters_.functions.empty();
  }
  bool has(const Location& location) const;

 private:
  bool has_task(const Sample& sample) const;

  const Filters& filters_;
  const Machine& machine_;
  std::vector<char> events_;
  bool any_task_;  // at any time
};

}  // namespace perfregs::detail
