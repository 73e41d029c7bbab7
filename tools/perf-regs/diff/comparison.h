// SPDX-License-Identifier: GPL-2.0
// Matches the findings of two reports, between which the program may have been edited and rebuilt.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/subject.h"

namespace perfregs::cli {

struct Change {
  enum class Status : uint8_t {
    kFixed,
    kNew,
    kStayed,
    kUnknown,  // it is not in the new report, which could not have found it
  };
  Status status = Status::kStayed;
  const Finding* before = nullptr;  // null for kNew
  const Finding* after = nullptr;   // null for kFixed and kUnknown
  // Why the other report could not have found it, as a sentence. A new finding can have one too.
  std::string doubt = {};
};

// First the old report's findings in their order, and then the new ones. A trouble that several
// events or clones show on one source line is listed once.
std::vector<Change> compare(const Subject& before, const Subject& after);

}  // namespace perfregs::cli
