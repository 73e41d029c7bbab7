// SPDX-License-Identifier: GPL-2.0
// A finding on the page.
#include <algorithm>

#include "report/page.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr unsigned kContextLines = 3;

void add_timeline(Page& page, const Report& report, const Sightings& seen) {
  const uint64_t run = report.last_time - report.first_time;
  if (seen.timeline.empty() || seen.weight <= 0 || run == 0) return;
  const double highest = std::ranges::max(seen.timeline);
  const uint64_t slice = run / seen.timeline.size();
  page.add("<h4>When it was seen</h4>\n<div class=timeline>");
  for (size_t n = 0; n < seen.timeline.size(); ++n) {
    // A single sample must still show.
    constexpr double kLowestBar = 0.04;
    const double weight = seen.timeline[n];
    page.add("<i style=\"height:{:.0f}%\" title=\"from {}: {} of the sightings\"></i>",
             weight > 0 ? 100 * std::max(weight / highest, kLowestBar) : 0.0,
             duration_text(slice * n), percent(ratio_of(weight, seen.weight)));
  }
  page.add("</div>\n<div class=axis><span>0</span><span>{}</span><span>{}</span></div>\n",
           duration_text(run / 2), duration_text(run));
}

void add_callers(Page& page, const Sightings& seen) {
  if (seen.callers.empty()) return;
  page.add("<h4>Called from</h4>\n<ul class=callers>\n");
  for (const CallPath& path : seen.callers) {
    page.add("<li><b>{}</b>", percent(path.share));
    for (const Frame& frame : telling_frames(path)) {
      page.add(&frame == path.frames.data() ? "" : " &larr; ");
      page.add("<code title=\"{}\">{}</code>", frame.function, shortened(frame_text(frame)));
    }
    page.add("\n");
  }
  page.add("</ul>\n");
}

}  // namespace

void add_finding(Page& page, const Subject& subject, const Finding& finding) {
  const FindingProse prose = prose_of(subject, finding);
  const InstructionReport& at = subject.instruction(finding);
  page.add("<article class=finding><h3 title=\"{}\">{}</h3>\n", at.function,
           shortened(prose.headline));
  page.add("<p>{} {}</p>\n", prose.evidence, prose.impact);
  page.add("<p><a href=\"#i{}\"><code>{}</code></a> <span class=dim>at {} {}</span></p>\n",
           finding.instruction, shortened(instruction_text(at)), shortened(instruction_place(at)),
           source_place(at));
  if (!at.inlined.empty()) {
    page.add("<p class=\"dim inlined\">inlined: {}</p>\n",
             shortened(frames_text(at.inlined, " in ")));
  }
  page.source(at, kContextLines);
  if (page.sources() != nullptr &&
      page.sources()->is_newer_than(at.source_file, subject.written())) {
    page.add("<p class=dim>{}</p>\n", stale_source_text(at.source_file));
  }
  add_timeline(page, subject.report, finding.seen);
  add_callers(page, finding.seen);
  page.prose("<p class=advice>", prose.advice, "</p></article>\n");
}

}  // namespace perfregs::cli
