// SPDX-License-Identifier: GPL-2.0
// The four ways to write a report.
#pragma once

#include <cstddef>
#include <string>

#include "report/subject.h"

namespace perfregs::cli {

class SourceFiles;

// At most `limit` rows of each list, or all for 0.
std::string as_text(const Subject& subject, size_t limit);
std::string as_json(const Subject& subject);
std::string as_csv(const Subject& subject);
// The page quotes source text only if it is given `sources`.
std::string as_html(const Subject& subject, SourceFiles* sources = nullptr);

}  // namespace perfregs::cli
