// SPDX-License-Identifier: GPL-2.0
// The report as one table, whose first column says what each row describes.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "quoting.h"
#include "report/formats.h"
#include "report/kinds.h"
#include "report/prose.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

// New columns go at the end.
constexpr auto kCsvColumns = std::to_array<std::string_view>(
    {"type",   "kind",         "event",     "symbol",   "dso",      "address",
     "file",   "line",         "samples",   "share",    "at_stake", "stake",
     "gain",   "mask_density", "zero",      "denormal", "nan",      "infinite",
     "unseen", "first_time",   "last_time", "callers",  "text",     "advice"});

class CsvRow {
 public:
  explicit CsvRow(std::string_view type) { text("type", type); }

  CsvRow& text(std::string_view column, std::string_view value) {
    cells_.at(std::ranges::find(kCsvColumns, column) - kCsvColumns.begin()) = csv_field(value);
    return *this;
  }
  CsvRow& number(std::string_view column, uint64_t value) {
    return text(column, std::to_string(value));
  }
  // The cell stays empty if the share is not known.
  CsvRow& share(std::string_view column, double value, bool known) {
    return known ? text(column, fmt::format("{:.6g}", value)) : *this;
  }
  CsvRow& figure(std::string_view column, const Figure& figure) {
    return share(column, figure.share(), figure.samples != 0);
  }

  CsvRow& place(const Subject& subject, const Place& place) {
    text("event", subject.event(place.event).name).text("symbol", place.function);
    text("dso", place.binary).text("address", fmt::format("{:#x}", place.address));
    return place.source_file.empty()
               ? *this
               : text("file", place.source_file).number("line", place.source_line);
  }

  CsvRow& usage(const Subject& subject, const Place& at, const Usage& usage) {
    const bool measures_work = !subject.summary(at.event).is_trap;
    return place(subject, at)
        .number("samples", usage.samples)
        .share("share", subject.share(at, usage.weight), measures_work)
        .number("at_stake", usage.at_stake)
        .share("stake", subject.share(at, usage.stake), measures_work)
        .figure("mask_density", usage.mask)
        .figure("zero", usage.values.zero)
        .figure("denormal", usage.values.denormal)
        .figure("nan", usage.values.nan)
        .figure("infinite", usage.values.infinite)
        .share("unseen", usage.float_work.unseen_share(), usage.float_work.weight > 0);
  }

  std::string line() const {
    std::string line;
    for (const std::string& cell : cells_) line.append(cell).append(",");
    line.back() = '\n';
    return line;
  }

 private:
  std::array<std::string, kCsvColumns.size()> cells_;
};

std::string finding_csv(const Subject& subject, const Finding& finding) {
  const FindingProse prose = prose_of(subject, finding);
  const InstructionReport& at = subject.instruction(finding);
  const bool measures_work = !subject.summary(at.event).is_trap;
  CsvRow row("finding");
  row.text("kind", kind_name(finding.kind))
      .place(subject, at)
      .number("samples", finding.samples)
      .share("share", finding.share, finding.samples != 0)
      .number("at_stake", finding.at_stake)
      .share("stake", finding.stake, measures_work)
      .share("gain", finding.gain, measures_work)
      .text("text", prose.headline + ". " + prose.evidence)
      .text("advice", prose.advice);
  const Sightings& seen = finding.seen;
  if (seen.last_time != 0) {
    row.number("first_time", seen.first_time).number("last_time", seen.last_time);
  }
  if (!seen.callers.empty()) row.text("callers", frames_text(seen.callers[0].frames, " <- "));
  return row.line();
}

}  // namespace

std::string as_csv(const Subject& subject) {
  const Report& report = subject.report;
  CsvRow heading("");
  for (const std::string_view column : kCsvColumns) heading.text(column, column);
  std::string csv = heading.line();

  for (const Finding& finding : report.findings) csv += finding_csv(subject, finding);
  const BlindSpots blind = blind_spots_of(subject);
  csv += CsvRow("summary")
             .number("samples", subject.total(&Totals::samples))
             .share("unseen", report.unseen(), true)
             .text("text", report.events.empty() ? no_findings(subject) : blind.summary)
             .line();
  for (const BlindSpot& spot : blind.spots) {
    csv += CsvRow("unseen")
               .text("kind", spot.reason)
               .share("unseen", spot.share, true)
               .text("text", spot.text)
               .text("advice", spot.remedy)
               .line();
  }
  for (const std::string& note : notes_on(subject)) csv += CsvRow("note").text("text", note).line();
  for (const FunctionReport& function : report.functions) {
    csv += CsvRow("function").usage(subject, function, function).line();
  }
  for (const LoopReport& loop : report.loops)
    csv += CsvRow("loop").usage(subject, loop, loop).line();
  for (const InstructionReport& at : report.instructions) {
    csv += CsvRow("instruction").usage(subject, at, at).text("text", at.text).line();
  }
  return csv;
}

}  // namespace perfregs::cli
