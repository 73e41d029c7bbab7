// SPDX-License-Identifier: GPL-2.0
// Builds HTML in which the text from a recording, a binary or a source file stays text.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "report/source_files.h"
#include "report/subject.h"

namespace perfregs::cli {

class Page {
 public:
  // `sources` may be null.
  explicit Page(SourceFiles* sources) : sources_(sources) {}

  // Only the pattern is markup: every string that fills it is escaped.
  template <typename... Values>
  void add(std::string_view markup, const Values&... values) {
    [[maybe_unused]] const auto safe = []<typename T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T>) {
        return value;
      } else {
        return escaped(value);
      }
    };
    html_ += fmt::format(fmt::runtime(markup), safe(values)...);
  }

  // Sentences between two pieces of markup. A `command` in them is set as code.
  void prose(std::string_view opening, std::string_view text, std::string_view closing);
  // The source line of a place with `context` lines on either side, if the file can be read.
  void source(const Place& place, unsigned context);

  SourceFiles* sources() const { return sources_; }
  const std::string& html() const { return html_; }

 private:
  static std::string escaped(std::string_view text);

  SourceFiles* sources_;
  std::string html_;
};

// A finding with its source text, its timeline and its callers.
void add_finding(Page& page, const Subject& subject, const Finding& finding);

}  // namespace perfregs::cli
