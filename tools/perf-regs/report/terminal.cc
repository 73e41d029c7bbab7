// SPDX-License-Identifier: GPL-2.0
#include "report/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "quoting.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kColumns = 100;
constexpr size_t kCallPathsShown = 3;
constexpr size_t kCallersShown = 6;
constexpr size_t kInlinedShown = 12;

void move_names_to_end(Table& table) {
  if (table.columns.empty() || !table.columns[0].is_name) return;
  std::rotate(table.columns.begin(), table.columns.begin() + 1, table.columns.end());
  for (auto& row : table.rows) {
    row[0] = shortened(row[0]);
    std::rotate(row.begin(), row.begin() + 1, row.end());
  }
}

}  // namespace

void Terminal::line(size_t indent, std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (!text.empty()) text_.append(indent, ' ').append(printable(text));
  text_ += '\n';
}

void Terminal::paragraph(const std::string& lead, std::string_view text) {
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

void Terminal::table(size_t indent, Table table, bool with_titles) {
  move_names_to_end(table);
  if (with_titles) {
    std::vector<std::string> titles;
    titles.reserve(table.columns.size());
    for (const Column& column : table.columns) titles.push_back(column.title);
    table.rows.insert(table.rows.begin(), titles);
  }
  std::vector<size_t> widths(table.columns.size());
  for (const auto& row : table.rows) {
    for (size_t n = 0; n < row.size(); ++n) widths[n] = std::max(widths[n], row[n].size());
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

void Terminal::instruction_heading(size_t indent, const InstructionReport& instruction) {
  line(indent, fmt::format("{}    {}  {}", shortened(instruction_text(instruction)),
                           shortened(instruction_place(instruction)), source_place(instruction)));
}

// A chain of frames, which is wrapped only between two of them.
void Terminal::frames(const std::string& lead, std::span<const Frame> frames,
                      std::string_view joint, size_t most) {
  std::string text = lead;
  for (size_t n = 0; n < frames.size() && n <= most; ++n) {
    const std::string frame = n == most ? "..." : shortened(frame_text(frames[n]));
    if (n != 0 && text.size() + joint.size() + frame.size() + 2 > kColumns) {
      line(0, text);
      text.assign(lead.size() - 1, ' ');
    }
    text += n == 0 ? frame : fmt::format(" {} {}", joint, frame);
  }
  line(0, text);
}

void Terminal::finding(const Subject& subject, const Finding& finding, const std::string& lead) {
  const FindingProse prose = prose_of(subject, finding);
  const InstructionReport& at = subject.instruction(finding);
  const std::string indent(lead.size(), ' ');
  line(0, lead + shortened(prose.headline));
  instruction_heading(indent.size() + 2, at);
  if (!at.inlined.empty()) frames(indent + "  inlined: ", at.inlined, "in", kInlinedShown);
  paragraph(indent, prose.evidence + " " + prose.impact);

  const std::span callers = finding.seen.callers;
  if (!callers.empty()) line(indent.size(), "It is called from:");
  for (const CallPath& path : callers.first(std::min(callers.size(), kCallPathsShown))) {
    frames(fmt::format("{}  {:>5}  ", indent, percent(path.share)), telling_frames(path), "<-",
           kCallersShown);
  }
  paragraph(indent, prose.advice);
}

void Terminal::blind_spots(const Subject& subject) {
  const BlindSpots blind = blind_spots_of(subject);
  if (blind.summary.empty()) return;
  blank_line();
  paragraph("", blind.summary);
  for (const BlindSpot& spot : blind.spots) paragraph("  - ", spot.text + " " + spot.remedy);
}

void Terminal::notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    blank_line();
    paragraph("Note: ", note);
  }
}

}  // namespace perfregs::cli
