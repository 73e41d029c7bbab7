// SPDX-License-Identifier: GPL-2.0
// The report as one page that needs no other file.
#include <algorithm>

#include "report/formats.h"
#include "report/page.h"
#include "report/page_style.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/tables.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kValuesOnPage = 5;
constexpr size_t kLanesOnPage = 16;
// Beyond this, a cell has no room for its number.
constexpr size_t kMostLabelledLanes = 32;

struct HeatRow {
  std::string_view name;
  unsigned hue;
  uint64_t LaneHeat::* count;
  const Figure* figure;
};

class PageWriter {
 public:
  PageWriter(const Subject& subject, SourceFiles* sources) : subject_(subject), page_(sources) {}

  std::string write() {
    page_.add("<title>{0}: perf regs report</title>\n<h1>{0}</h1>\n<p class=dim>{1}</p>\n",
              subject_.name, recording_summary(subject_));
    page_.add("<h2>Findings</h2>\n");
    if (subject_.report.findings.empty()) page_.add("<p>{}</p>\n", no_findings(subject_));
    for (const Finding& finding : subject_.report.findings) add_finding(page_, subject_, finding);
    blind_spots();
    for (const std::string& text : notes_on(subject_))
      page_.prose("<p class=note>", text, "</p>\n");
    for (const EventReport& event : subject_.report.events) section(event);
    return std::string(kPageHead) + page_.html() + "</html>\n";
  }

 private:
  void blind_spots() {
    const BlindSpots blind = blind_spots_of(subject_);
    if (blind.summary.empty()) return;
    page_.add("<div class=\"note unseen\"><p>{}</p>", blind.summary);
    if (!blind.spots.empty()) page_.add("<ul>\n");
    for (const BlindSpot& spot : blind.spots)
      page_.prose("<li>", spot.text + " " + spot.remedy, "\n");
    page_.add(blind.spots.empty() ? "</div>\n" : "</ul></div>\n");
  }

  void section(const EventReport& event) {
    page_.add("<section><h2>Event {}</h2>\n<p class=dim>{}</p>\n", event.attributes.name,
              event_summary(event));
    if (!event.is_trap) {
      page_.add(
          "<h3>Functions</h3>\n"
          "<p class=dim>In parentheses is the number of samples that a figure rests on.</p>\n");
      table("functions", function_table(subject_, event.event, 0));
      const Table loops = loop_table(subject_, event.event, 0);
      if (!loops.rows.empty()) page_.add("<h3>Loops</h3>\n");
      table("loops", loops);
    }
    page_.add("<h3>Instructions</h3>\n");
    const auto& instructions = subject_.report.instructions;
    for (size_t n = 0; n < instructions.size(); ++n) {
      if (instructions[n].event == event.event) instruction(instructions[n], n);
    }
    page_.add("</section>\n");
  }

  void table(std::string_view name, const Table& table) {
    if (table.rows.empty()) return;
    const auto style = [&](size_t n) {
      return table.columns[n].is_name ? "name" : table.columns[n].is_number ? "number" : "text";
    };
    page_.add("<div class=scroll><table class={}><thead><tr>", name);
    for (size_t n = 0; n < table.columns.size(); ++n) {
      page_.add("<th class={}>{}", style(n), table.columns[n].title);
    }
    page_.add("<tbody>\n");
    for (const auto& row : table.rows) {
      page_.add("<tr>");
      for (size_t n = 0; n < row.size(); ++n) {
        const std::string brief = table.columns[n].is_name ? shortened(row[n]) : row[n];
        page_.add(brief == row[n] ? "<td class={0}>{1}"
                                  : "<td class={0}><details><summary>{1}</summary>{2}</details>",
                  style(n), brief, row[n]);
      }
      page_.add("\n");
    }
    page_.add("</table></div>\n");
  }

  void instruction(const InstructionReport& instruction, size_t index) {
    page_.add(
        "<article class=instruction id=i{}><h4><code>{}</code> <span title=\"{}\">{} "
        "{}</span></h4>\n",
        index, shortened(instruction_text(instruction)),
        instruction.source_file.empty() ? instruction.binary : instruction.source_file,
        shortened(instruction_place(instruction)), source_place(instruction));
    page_.source(instruction, 0);
    page_.add("<p class=dim>{}</p>\n", instruction_summary(subject_, instruction));
    for (const std::string& figure : lane_figures(instruction)) page_.add("<p>{}</p>\n", figure);
    heat_map(instruction);
    table("operands", operand_table(instruction, kValuesOnPage, kLanesOnPage));
    page_.add("</article>\n");
  }

  void heat_map(const InstructionReport& instruction) {
    const LaneValues& values = instruction.values;
    std::vector<HeatRow> rows = {{"active", 150, &LaneHeat::active, &instruction.mask},
                                 {"zero", 215, &LaneHeat::zero, &values.zero},
                                 {"denormal", 20, &LaneHeat::denormal, &values.denormal},
                                 {"NaN", 345, &LaneHeat::nan, &values.nan},
                                 {"infinite", 280, &LaneHeat::infinite, &values.infinite}};
    std::erase_if(rows, [](const HeatRow& row) { return row.figure->samples == 0; });
    if (rows.empty() || instruction.heat.empty()) return;

    const size_t lanes = instruction.heat.size();
    const bool labelled = lanes <= kMostLabelledLanes;
    page_.add("<div class=scroll><table class=\"heat {}\"><thead><tr><th>% of samples, by lane",
              !labelled              ? "widest"
              : lanes > kLanesOnPage ? "wide"
                                     : "narrow");
    for (size_t lane = 0; lane < lanes; ++lane) {
      page_.add("<th>{}", labelled || lane % 8 == 0 ? std::to_string(lane) : "");
    }
    page_.add("<tbody>\n");
    for (const HeatRow& row : rows) {
      page_.add("<tr style=\"--hue:{}\"><th>{}", row.hue, row.name);
      for (size_t lane = 0; lane < lanes; ++lane) {
        const LaneHeat& heat = instruction.heat[lane];
        const uint64_t samples = row.count == &LaneHeat::active ? row.figure->samples : heat.valued;
        if (samples == 0) {
          page_.add("<td class=none title=\"lane {}: never both active and visible\">-", lane);
          continue;
        }
        const double share = share_of(heat.*row.count, samples);
        page_.add("<td class={} style=\"--share:{:.3f}\" title=\"lane {}: {} in {} of {}\">{}",
                  share > 0.6 ? "hot" : "cool", share, lane, row.name, percent(share),
                  counted(samples, "sample"), labelled ? fmt::format("{:.0f}", share * 100) : "");
      }
      page_.add("\n");
    }
    page_.add("</table></div>\n");
  }

  const Subject& subject_;
  Page page_;
};

}  // namespace

std::string as_html(const Subject& subject, SourceFiles* sources) {
  return PageWriter(subject, sources).write();
}

}  // namespace perfregs::cli
