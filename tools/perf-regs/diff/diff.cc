// SPDX-License-Identifier: GPL-2.0
// perf-regs diff: which findings a change to the program fixed, which are new, and which stayed.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "command.h"
#include "diff/comparison.h"
#include "output.h"
#include "report/json.h"
#include "report/kinds.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/study.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

// A function that was fixed may have become cold, and must still be found.
constexpr size_t kRowsCompared = 300;

struct DiffOptions {
  std::string before = "perf.data.old";
  std::string after = "perf.data";
  std::string format = "text";
  std::vector<std::string> fail_on;
  StudyOptions study;
};

struct Section {
  Change::Status status;
  std::string_view key;
  std::string_view title;
};
constexpr std::array<Section, 4> kSections = {{{Change::Status::kFixed, "fixed", "Fixed"},
                                               {Change::Status::kNew, "new", "New"},
                                               {Change::Status::kStayed, "stayed", "Stayed"},
                                               {Change::Status::kUnknown, "unknown", "Unknown"}}};

class DiffWriter {
 public:
  DiffWriter(const Subject& before, const Subject& after)
      : before_(before), after_(after), changes_(compare(before, after)) {}

  std::vector<Change> with(Change::Status status) const {
    std::vector<Change> changes = changes_;
    std::erase_if(changes, [&](const Change& change) { return change.status != status; });
    return changes;
  }

  std::string text() const {
    Terminal out;
    out.line(0, fmt::format("Old: {}: {}", before_.name, recording_summary(before_)));
    out.line(0, fmt::format("New: {}: {}", after_.name, recording_summary(after_)));
    out.blank_line();
    const size_t unknown = with(Change::Status::kUnknown).size();
    out.line(0, fmt::format("Findings: {} fixed, {} new, {} stayed{}.",
                            with(Change::Status::kFixed).size(), with(Change::Status::kNew).size(),
                            with(Change::Status::kStayed).size(),
                            unknown != 0 ? fmt::format(", {} unknown", unknown) : ""));
    for (const Section& section : kSections) {
      for (const Change& change : with(section.status)) write_change(out, section, change);
    }
    for (const auto& [lead, subject] :
         {std::pair("Old: ", &before_), std::pair("New: ", &after_)}) {
      if (subject == &before_) out.blank_line();
      out.paragraph(lead, subject->report.events.empty() ? no_findings(*subject)
                                                         : blind_spots_of(*subject).summary);
    }
    out.notes(notes());
    return out.take();
  }

  std::string json() const {
    JsonObject json;
    json.number("version", kJsonVersion)
        .object("recordings", JsonObject()
                                  .object("old", recording_json(before_))
                                  .object("new", recording_json(after_)));
    for (const Section& section : kSections) {
      json.array(section.key, with(section.status),
                 [&](const Change& change) { return change_json(change); });
    }
    return json.array("notes", notes(), json_string).text() + "\n";
  }

 private:
  // The later of a change's two findings, and its report.
  std::pair<const Subject&, const Finding&> latest(const Change& change) const {
    if (change.after != nullptr) return {after_, *change.after};
    return {before_, *change.before};
  }

  void write_change(Terminal& out, const Section& section, const Change& change) const {
    const auto [subject, finding] = latest(change);
    out.blank_line();
    out.line(0,
             fmt::format("{}: {}", section.title, shortened(prose_of(subject, finding).headline)));
    out.instruction_heading(4, subject.instruction(finding));
    const auto side = [&](const std::string& lead, const Subject& of, const Finding* found) {
      if (found == nullptr) return;
      const std::string stake = fmt::format(" This affects {} of {}.", percent(found->stake),
                                            measure_of(of.summary(of.instruction(*found).event)));
      out.paragraph(lead, prose_of(of, *found).evidence + (found->stake > 0 ? stake : ""));
    };
    side("  Old: ", before_, change.before);
    side("  New: ", after_, change.after);
    if (change.doubt.empty()) return;
    out.paragraph("  ", (change.after != nullptr ? "It may have been there before. "
                                                 : "It may or may not be fixed. ") +
                            change.doubt);
  }

  static JsonObject recording_json(const Subject& subject) {
    return JsonObject()
        .string("path", subject.name)
        .number("samples", subject.total(&Totals::samples))
        .share("unseen", subject.report.unseen(), 1);
  }

  std::string change_json(const Change& change) const {
    const auto side = [](const Subject& subject, const Finding* finding) {
      return finding != nullptr ? finding_json(subject, *finding).text() : "null";
    };
    const auto [subject, finding] = latest(change);
    const InstructionReport& at = subject.instruction(finding);
    return JsonObject()
        .string("kind", kind_name(finding.kind))
        .string("symbol", at.function)
        .string("file", at.source_file)
        .raw("line", at.source_file.empty() ? "null" : std::to_string(at.source_line))
        .string("doubt", change.doubt)
        .raw("old", side(before_, change.before))
        .raw("new", side(after_, change.after))
        .text();
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    for (const Subject* subject : {&before_, &after_}) {
      for (const std::string& note : notes_on(*subject))
        notes.push_back(subject->name + ": " + note);
    }
    if (std::ranges::count(before_.report.binaries, BinaryProblem::Kind::kChanged,
                           &BinaryReport::kind) != 0) {
      notes.emplace_back(
          "The old recording needs the old build. perf record keeps a copy in the build-id cache "
          "unless it is given -N, and `perf buildid-cache --add FILE` adds one later.");
    }
    return notes;
  }

  const Subject& before_;
  const Subject& after_;
  std::vector<Change> changes_;
};

int run_diff(DiffOptions& options) {
  const std::set<Finding::Kind> fatal_kinds = kinds_named(options.fail_on);
  if (options.before == "-" && options.after == "-") {
    throw UsageError("standard input can be read only once");
  }
  options.study.analysis.limit = kRowsCompared;
  check_symbol_options(options.study.analysis.symbols);
  options.study.inputs = {options.before};
  const Study old_study(options.study);
  options.study.inputs = {options.after};
  const Study new_study(options.study);

  const Subject before = old_study.subject();
  const Subject after = new_study.subject();
  const DiffWriter writer(before, after);
  int verdict = kExitSuccess;
  for (const Change& change : writer.with(Change::Status::kNew)) {
    if (!fatal_kinds.contains(change.after->kind)) continue;
    print_diagnostic(failure_message(after, *change.after));
    verdict = kExitFindings;
  }
  write_output(options.format == "json" ? writer.json() : writer.text(), verdict);
  const int old_status = old_study.finish();
  const int status = std::max(old_status, new_study.finish());
  return status != kExitSuccess ? status : verdict;
}

}  // namespace

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  Command command{
      "diff",
      "Say which findings were fixed between two recordings, which are new, and which stayed",
      {{"old", "FILE", "The recording from before the change", &options->before},
       {"new", "FILE", "The recording from after it", &options->after},
       {"--format", "FORMAT", "How to write the comparison", &options->format, {"text", "json"}},
       {"--fail-on", "KINDS", "Exit with status 3 if a finding of these kinds is new",
        &options->fail_on},
       functions_option(options->study)},
      [options] { return run_diff(*options); }};
  add_study_options(command.options, options->study);
  return command;
}

}  // namespace perfregs::cli
