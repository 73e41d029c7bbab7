// SPDX-License-Identifier: GPL-2.0
// Decides whether a report that lacks a finding could have made it.
#pragma once

#include <string>

#include "report/subject.h"

namespace perfregs::cli {

// Why `other` could not have made a finding of `subject`, as a sentence. It is empty if `other` saw
// that code well enough, so that the lack of the finding means something.
std::string obstacle_to(const Subject& subject, const Finding& finding, const Subject& other);

}  // namespace perfregs::cli
