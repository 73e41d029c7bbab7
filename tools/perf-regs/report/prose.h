// SPDX-License-Identifier: GPL-2.0
// The sentences that a report opens with. Nothing here is escaped or shortened, and a command that
// the reader might run stands in `backticks`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/subject.h"

namespace perfregs::cli {

struct FindingProse {
  std::string headline;  // "decay_filter computes on denormals"
  std::string evidence;  // sentences that give the figure, and the samples that it rests on
  std::string advice;
  std::string impact = {};  // sentences on how much of the run it affects and when; may be empty
};

FindingProse prose_of(const Subject& subject, const Finding& finding);

// The line for standard error when --fail-on meets the finding.
std::string failure_message(const Subject& subject, const Finding& finding);

// One reason why some floating-point work could not be judged.
struct BlindSpot {
  std::string_view reason;  // for programs: "in_memory"
  double share = 0;         // of the floating-point work
  std::string text;         // a sentence that gives the share and the reason
  std::string remedy;       // which command would see it
};

struct BlindSpots {
  double float_share = 0;  // of all work, the part that is or may be floating-point
  std::string summary;     // how much of that could not be judged
  // The largest first. It is empty if the program does next to no floating-point work.
  std::vector<BlindSpot> spots;
};

BlindSpots blind_spots_of(const Subject& subject);

// "in_memory"
std::string_view reason_name(Unseen reason);

// Whether there are no samples, or most of the floating-point work could not be judged.
bool is_mostly_blind(const Subject& subject);

// What to say when there is no finding. It vouches only for what was seen.
std::string no_findings(const Subject& subject);

// What else limits the report, and how to record so that it does not.
std::vector<std::string> notes_on(const Subject& subject);

// "ax,bx,...,ymm": the value of --intr-regs that the sampled code turned out to need.
std::string registers_wanted(const Subject& subject);

}  // namespace perfregs::cli
