// SPDX-License-Identifier: GPL-2.0
// The report as one page. It has no script, and its policy forbids loading anything.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "quoting.h"
#include "report/formats.h"
#include "report/prose.h"
#include "report/tables.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kValuesOnPage = 5;
constexpr size_t kLanesOnPage = 16;
// Beyond this, a cell has no room for its number.
constexpr size_t kMostLabelledLanes = 32;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --ink: #1b1f24; --dim: #59636e; --paper: #fff; --card: #f6f8fa;
  --rule: #d1d9e0; --link: #0550ae; --alarm: #c2410c }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --dim: #9aa4af; --paper: #0d1117; --card: #161b22; --rule: #30363d;
    --link: #79c0ff; --alarm: #fb923c } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin-bottom: 0 }
h2 { font-size: 1.2rem; margin: 2rem 0 0; border-bottom: 1px solid var(--rule) }
h3, h4 { font-size: 1rem; margin: 0 }
section > h3 { margin: 1.25rem 0 .25rem }
p { margin: .25rem 0 }
a { color: var(--link) }
code, .operands td { font: 13px/1.5 ui-monospace, monospace }
h4 code { font-size: 15px; font-weight: 600; margin-right: 1em }
.dim, h4 span, th { color: var(--dim); font-weight: 400 }
.finding, .note, .instruction { background: var(--card); border-radius: 6px; padding: .7rem 1rem;
  margin: .7rem 0 }
.finding { border-left: 4px solid var(--alarm) }
.finding h3 span { color: var(--alarm); font-weight: 400; margin-left: .6em }
.instruction:target { outline: 2px solid var(--link) }
.scroll { overflow-x: auto }
table { border-collapse: collapse }
th, td { text-align: left; padding: .15rem .9rem .15rem 0; white-space: nowrap; vertical-align: top }
.functions td { border-top: 1px solid var(--rule) }
td.text:last-child { white-space: normal; min-width: 16em }
.number { text-align: right; font-variant-numeric: tabular-nums }
.heat { border-collapse: separate; border-spacing: 2px; margin: .4rem 0; font-size: 12px }
.heat td, .heat thead th + th { padding: .2rem 0; text-align: center; min-width: 3.2em }
.heat.wide td, .heat.wide thead th + th { min-width: 2.2em }
.heat.widest td, .heat.widest thead th + th { min-width: 1.1em; font-size: 10px }
.heat td { background: hsl(var(--hue) 75% 38% / calc(.06 + var(--share) * .94)); border-radius: 2px }
.heat td.hot { color: #fff }
.heat td.none { background: none; color: var(--dim) }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else {
      html += c;
    }
  }
  return html;
}

struct HeatRow {
  std::string_view name;
  unsigned hue;
  uint64_t LaneHeat::*count;
  const Figure* figure;
};

class PageWriter {
 public:
  explicit PageWriter(const Subject& subject) : subject_(subject) {}

  std::string write() {
    page_ = kHead;
    add("<title>{0}: perf regs report</title>\n<h1>{0}</h1>\n<p class=dim>{1}</p>\n", subject_.path,
        recording_summary(subject_));
    add("<h2>Findings</h2>\n");
    if (subject_.report.findings.empty()) add("<p>{}</p>\n", no_findings(subject_));
    for (const Finding& found : subject_.report.findings) finding(found);
    for (const std::string& text : notes_on(subject_)) note(text);
    for (const EventReport& event : subject_.report.events) section(event);
    add("</html>\n");
    return std::move(page_);
  }

 private:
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
    page_ += fmt::format(fmt::runtime(markup), safe(values)...);
  }

  void finding(const Finding& finding) {
    const FindingProse prose = prose_of(subject_, finding);
    const InstructionReport& at = subject_.report.instructions[finding.instruction];
    add("<article class=finding><h3>{} <span>{}</span></h3>\n", prose.headline, prose.stake);
    add("<p><a href=\"#i{}\"><code>{}</code></a> <span class=dim>at {} {}</span></p>\n",
        finding.instruction, instruction_text(at), instruction_place(at), source_place(at));
    add("<p>{}.</p>\n<p class=dim>{}</p></article>\n", prose.evidence, prose.advice);
  }

  // A `command` is set as code.
  void note(std::string_view text) {
    add("<p class=note>");
    for (size_t open = 0, close = 0;
         (open = text.find('`')) != text.npos && (close = text.find('`', open + 1)) != text.npos;
         text.remove_prefix(close + 1)) {
      add("{}<code>{}</code>", text.substr(0, open), text.substr(open + 1, close - open - 1));
    }
    add("{}</p>\n", text);
  }

  void section(const EventReport& event) {
    add("<section><h2>Event {}</h2>\n<p class=dim>{}</p>\n", subject_.event(event.event).name,
        event_summary(event));
    add("<h3>Functions</h3>\n<p class=dim>In brackets, the samples that a figure rests on.</p>\n");
    table("functions", function_table(subject_, event.event, 0));
    add("<h3>Instructions</h3>\n");
    const auto& instructions = subject_.report.instructions;
    for (size_t n = 0; n < instructions.size(); ++n) {
      if (instructions[n].event == event.event) instruction(instructions[n], n);
    }
    add("</section>\n");
  }

  void table(std::string_view name, const Table& table) {
    if (table.rows.empty()) return;
    const auto style = [&](size_t n) { return table.columns[n].is_number ? "number" : "text"; };
    add("<div class=scroll><table class={}><thead><tr>", name);
    for (size_t n = 0; n < table.columns.size(); ++n) {
      add("<th class={}>{}", style(n), table.columns[n].title);
    }
    add("<tbody>\n");
    for (const auto& row : table.rows) {
      add("<tr>");
      for (size_t n = 0; n < row.size(); ++n) add("<td class={}>{}", style(n), row[n]);
      add("\n");
    }
    add("</table></div>\n");
  }

  void instruction(const InstructionReport& instruction, size_t index) {
    add("<article class=instruction id=i{}><h4><code>{}{}</code> <span title=\"{}\">{} "
        "{}</span></h4>\n",
        index, instruction_text(instruction),
        instruction.callee.empty() ? "" : " <" + instruction.callee + ">",
        instruction.source_file.empty() ? instruction.binary : instruction.source_file,
        instruction_place(instruction), source_place(instruction));
    add("<p class=dim>{}</p>\n", instruction_summary(subject_, instruction));
    for (const std::string& figure : lane_figures(instruction)) add("<p>{}</p>\n", figure);
    heat_map(instruction);
    table("operands", operand_table(instruction, kValuesOnPage, kLanesOnPage));
    add("</article>\n");
  }

  void heat_map(const InstructionReport& instruction) {
    const LaneValues& values = instruction.values;
    std::vector<HeatRow> rows = {{"active", 150, &LaneHeat::active, &instruction.mask},
                                 {"zero", 215, &LaneHeat::zero, &values.zero},
                                 {"denormal", 20, &LaneHeat::denormal, &values.denormal},
                                 {"NaN", 345, &LaneHeat::nan, &values.nan},
                                 {"infinite", 280, &LaneHeat::infinite, &values.infinite}};
    std::erase_if(rows, [](const HeatRow& row) { return row.figure->samples == 0; });
    if (rows.empty()) return;

    const size_t lanes = instruction.heat.size();
    const bool labelled = lanes <= kMostLabelledLanes;
    add("<div class=scroll><table class=\"heat {}\"><thead><tr><th>% of samples, by lane",
        !labelled              ? "widest"
        : lanes > kLanesOnPage ? "wide"
                               : "narrow");
    for (size_t lane = 0; lane < lanes; ++lane) {
      add("<th>{}", labelled || lane % 8 == 0 ? std::to_string(lane) : "");
    }
    add("<tbody>\n");
    for (const HeatRow& row : rows) {
      add("<tr style=\"--hue:{}\"><th>{}", row.hue, row.name);
      for (size_t lane = 0; lane < lanes; ++lane) {
        const LaneHeat& heat = instruction.heat[lane];
        const uint64_t samples = row.count == &LaneHeat::active ? row.figure->samples : heat.valued;
        if (samples == 0) {
          add("<td class=none title=\"lane {}: never active\">-", lane);
          continue;
        }
        const double share = share_of(heat.*row.count, samples);
        add("<td class={} style=\"--share:{:.3f}\" title=\"lane {}: {} in {} of {}\">{}",
            share > 0.6 ? "hot" : "cool", share, lane, row.name, percent(share),
            counted(samples, "sample"), labelled ? fmt::format("{:.0f}", share * 100) : "");
      }
      add("\n");
    }
    add("</table></div>\n");
  }

  const Subject& subject_;
  std::string page_;
};

}  // namespace

std::string as_html(const Subject& subject) { return PageWriter(subject).write(); }

}  // namespace perfregs::cli
