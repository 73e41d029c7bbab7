// SPDX-License-Identifier: GPL-2.0
// The report for a terminal.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/formats.h"
#include "report/prose.h"
#include "report/terminal.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kValuesShown = 3;
constexpr size_t kLanesShown = 4;
constexpr size_t kFewFindings = 5;

void write_findings(Terminal& out, const Subject& subject, size_t limit) {
  const std::vector<Finding>& findings = subject.report.findings;
  if (findings.empty()) {
    out.blank_line();
    out.paragraph("", no_findings(subject));
  }
  const size_t shown =
      limit == 0 ? findings.size() : std::min(findings.size(), std::max(limit, kFewFindings));
  for (size_t n = 0; n < shown; ++n) {
    out.blank_line();
    out.finding(subject, findings[n], fmt::format("{}. ", n + 1));
  }
  if (shown < findings.size()) {
    out.blank_line();
    out.line(0, fmt::format("Use --top 0 to see {}.",
                            counted(findings.size() - shown, "smaller finding")));
  }
}

// Otherwise the table of loops would only repeat that of the functions.
bool has_function_with_several_loops(const Table& loops) {
  std::set<std::string_view> functions;
  for (const auto& row : loops.rows) functions.insert(row[0]);
  return functions.size() < loops.rows.size();
}

void write_tables(Terminal& out, const Subject& subject, const EventReport& event, size_t limit) {
  out.blank_line();
  out.line(0, "Functions (in parentheses, the number of samples that a figure rests on)");
  out.table(2, function_table(subject, event.event, limit), true);
  if (const Table loops = loop_table(subject, event.event, limit);
      has_function_with_several_loops(loops)) {
    out.blank_line();
    out.line(0, "Loops");
    out.table(2, loops, true);
  }
}

void write_event(Terminal& out, const Subject& subject, const EventReport& event, size_t limit) {
  out.blank_line();
  out.line(0, fmt::format("Event {}: {}", event.attributes.name, event_summary(event)));
  if (!event.is_trap) write_tables(out, subject, event, limit);

  size_t shown = 0;
  for (const InstructionReport& instruction : subject.report.instructions) {
    if (instruction.event != event.event) continue;
    if (shown != 0 && shown == limit) break;
    out.blank_line();
    if (shown++ == 0) out.line(0, "Instructions");
    out.instruction_heading(2, instruction);
    out.line(4, instruction_summary(subject, instruction));
    if (!has_registers(event.attributes)) continue;
    for (const std::string& figure : lane_figures(instruction)) out.line(4, figure);
    out.table(6, operand_table(instruction, kValuesShown, kLanesShown), false);
  }
}

}  // namespace

std::string as_text(const Subject& subject, size_t limit) {
  Terminal out;
  out.line(0, fmt::format("{}: {}", subject.name, recording_summary(subject)));
  write_findings(out, subject, limit);
  out.blind_spots(subject);
  out.notes(notes_on(subject));
  for (const EventReport& event : subject.report.events) write_event(out, subject, event, limit);
  return out.take();
}

}  // namespace perfregs::cli
