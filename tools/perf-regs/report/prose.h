// SPDX-License-Identifier: GPL-2.0
// The sentences that a report opens with. Nothing here is escaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/formats.h"

namespace perfregs::cli {

struct FindingProse {
  std::string_view kind;  // for programs: "denormals"
  std::string headline;   // "decay_filter computes on denormals"
  std::string stake;      // "26.6% of the samples at stake"
  std::string evidence;   // the figure and its sample count
  std::string_view advice;
};

FindingProse prose_of(const Subject& subject, const Finding& finding);

// What to say when there is no finding.
std::string_view no_findings(const Subject& subject);

// What limits the report, and how to record so that it does not.
std::vector<std::string> notes_on(const Subject& subject);

}  // namespace perfregs::cli
