// SPDX-License-Identifier: GPL-2.0
// The report for a terminal.
#include <fmt/format.h>

#include <algorithm>

#include "quoting.h"
#include "report/formats.h"
#include "report/prose.h"
#include "report/tables.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kColumns = 100;
constexpr size_t kValuesShown = 3;
constexpr size_t kLanesShown = 4;

class TextWriter {
 public:
  TextWriter(const Subject& subject, size_t limit) : subject_(subject), limit_(limit) {}

  std::string write() {
    line(0, fmt::format("{}: {}", subject_.path, recording_summary(subject_)));
    findings();
    for (const std::string& note : notes_on(subject_)) {
      line(0, "");
      paragraph("Note: ", note);
    }
    for (const EventReport& event : subject_.report.events) section(event);
    return std::move(text_);
  }

 private:
  // All text passes through here.
  void line(size_t indent, std::string_view text) {
    text_.append(indent, ' ');
    text_ += printable(text.substr(0, text.find_last_not_of(' ') + 1));
    text_ += '\n';
  }

  // Wraps at spaces, but not within a `command`.
  void paragraph(const std::string& lead, std::string_view text) {
    std::string start = lead;
    while (!text.empty()) {
      size_t end = 0;
      bool quoted = false;
      for (size_t at = 0; at <= text.size() && (end == 0 || at + lead.size() <= kColumns); ++at) {
        if (at == text.size() || (text[at] == ' ' && !quoted)) {
          end = at;
        } else if (text[at] == '`') {
          quoted = !quoted;
        }
      }
      line(0, start + std::string(text.substr(0, end)));
      text.remove_prefix(std::min(end + 1, text.size()));
      start.assign(lead.size(), ' ');
    }
  }

  void table(size_t indent, Table table, bool with_titles) {
    if (with_titles) {
      std::vector<std::string> titles;
      titles.reserve(table.columns.size());
      for (const Column& column : table.columns) titles.push_back(column.title);
      table.rows.insert(table.rows.begin(), titles);
    }
    std::vector<size_t> widths(table.columns.size());
    for (const auto& row : table.rows) {
      for (size_t n = 0; n < row.size(); ++n) {
        widths[n] = std::max(widths[n], row[n].size());
      }
    }
    for (const auto& row : table.rows) {
      std::string text;
      for (size_t n = 0; n < row.size(); ++n) {
        const std::string padding(widths[n] - row[n].size(), ' ');
        text += (table.columns[n].is_number ? padding + row[n] : row[n] + padding) + "  ";
      }
      line(indent, text);
    }
  }

  static std::string heading(const InstructionReport& instruction) {
    const std::string callee = instruction.callee.empty() ? "" : " <" + instruction.callee + ">";
    return fmt::format("{}{}    {}  {}", instruction_text(instruction), callee,
                       instruction_place(instruction), source_place(instruction));
  }

  void findings() {
    const Report& report = subject_.report;
    if (report.findings.empty()) {
      line(0, "");
      line(0, no_findings(subject_));
    }
    constexpr size_t kFewFindings = 5;
    const size_t shown = limit_ == 0
                             ? report.findings.size()
                             : std::min(report.findings.size(), std::max(limit_, kFewFindings));
    for (size_t n = 0; n < shown; ++n) {
      const Finding& finding = report.findings[n];
      const FindingProse prose = prose_of(subject_, finding);
      const std::string number = fmt::format("{}. ", n + 1);
      const std::string indent(number.size(), ' ');
      line(0, "");
      line(0, fmt::format("{}{}: {}", number, prose.headline, prose.stake));
      line(indent.size() + 2, heading(report.instructions[finding.instruction]));
      paragraph(indent, prose.evidence + ".");
      paragraph(indent, prose.advice);
    }
    if (shown < report.findings.size()) {
      line(0, "");
      line(0,
           counted(report.findings.size() - shown, "smaller finding") + " left out; see --top 0.");
    }
  }

  void section(const EventReport& event) {
    line(0, "");
    line(0, fmt::format("Event {}: {}", subject_.event(event.event).name, event_summary(event)));
    line(0, "");
    line(0, "Functions (in brackets, the samples that a figure rests on)");
    table(2, function_table(subject_, event.event, limit_), true);
    line(0, "");
    line(0, "Instructions");

    size_t shown = 0;
    for (const InstructionReport& instruction : subject_.report.instructions) {
      if (instruction.event != event.event) continue;
      if (shown != 0 && shown == limit_) break;
      if (shown++ != 0) line(0, "");
      line(2, heading(instruction));
      line(4, instruction_summary(subject_, instruction));
      const Event& source = subject_.event(event.event);
      if (!source.intr.requested && !source.user.requested) continue;
      for (const std::string& figure : lane_figures(instruction)) line(4, figure);
      table(6, operand_table(instruction, kValuesShown, kLanesShown), false);
    }
  }

  const Subject& subject_;
  size_t limit_;
  std::string text_;
};

}  // namespace

std::string as_text(const Subject& subject, size_t limit) {
  return TextWriter(subject, limit).write();
}

}  // namespace perfregs::cli
