// SPDX-License-Identifier: GPL-2.0
// Lays out text for a terminal. Whatever passes through here is made printable.
#pragma once

#include <string>
#include <string_view>

#include "report/subject.h"
#include "report/tables.h"

namespace perfregs::cli {

class Terminal {
 public:
  void line(size_t indent, std::string_view text);
  void blank_line() { line(0, ""); }
  // Wraps at spaces, but not within a `command`. Later lines are indented as far as `lead` is long.
  void paragraph(const std::string& lead, std::string_view text);
  // A column of names is shortened and comes last.
  void table(size_t indent, Table table, bool with_titles);

  // The parts that report, annotate and diff share.
  void instruction_heading(size_t indent, const InstructionReport& instruction);
  void finding(const Subject& subject, const Finding& finding, const std::string& lead);
  void blind_spots(const Subject& subject);
  void notes(const std::vector<std::string>& notes);

  std::string take() { return std::move(text_); }

 private:
  void frames(const std::string& lead, std::span<const Frame> frames, std::string_view joint,
              size_t most);

  std::string text_;
};

}  // namespace perfregs::cli
