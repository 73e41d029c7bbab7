// SPDX-License-Identifier: GPL-2.0
// perf-regs report: what the sampled instructions did with their registers.
#include <memory>
#include <set>

#include "command.h"
#include "output.h"
#include "report/formats.h"
#include "report/kinds.h"
#include "report/page_file.h"
#include "report/prose.h"
#include "report/study.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

// A terminal has less room than a page or a program.
constexpr size_t kTextRows = 10;
constexpr size_t kOtherRows = 50;

struct ReportOptions {
  std::string format = "text";
  std::string html;
  std::string top;
  std::vector<std::string> fail_on;
  StudyOptions study;
};

// Says on standard error why the check fails, or that passing it proves little.
int check_findings(const Subject& subject, const std::set<Finding::Kind>& kinds) {
  int status = kExitSuccess;
  std::set<Finding::Kind> left = kinds;
  for (const Finding& finding : subject.report.findings) {
    if (left.erase(finding.kind) == 0) continue;
    print_diagnostic(failure_message(subject, finding));
    status = kExitFindings;
  }
  if (status == kExitSuccess && !kinds.empty() && is_mostly_blind(subject)) {
    print_diagnostic("warning: --fail-on: " + (subject.report.events.empty()
                                                   ? no_findings(subject)
                                                   : blind_spots_of(subject).summary));
  }
  return status;
}

int run_report(ReportOptions& options) {
  AnalysisOptions& analysis = options.study.analysis;
  size_t text_rows = kTextRows;
  analysis.limit = options.format != "text" || !options.html.empty() ? kOtherRows : kTextRows;
  if (!options.top.empty()) analysis.limit = text_rows = parse_count("--top", options.top);
  analysis.hot_only = options.top.empty();
  const std::set<Finding::Kind> fatal_kinds = kinds_named(options.fail_on);
  const bool page_to_file = !options.html.empty() && options.html != "-";
  if (options.study.inputs.empty()) options.study.inputs = {"perf.data"};
  if (page_to_file) refuse_to_overwrite_recording(options.html, options.study.inputs);
  check_symbol_options(analysis.symbols);

  Study study(options.study);
  const Subject subject = study.subject();
  // The page and the verdict come before the output, since a closed pipe ends the program.
  if (page_to_file) write_page(options.html, as_html(subject, &study.sources()));
  const int verdict = check_findings(subject, fatal_kinds);
  write_output(options.html == "-"        ? as_html(subject, &study.sources())
               : options.format == "json" ? as_json(subject)
               : options.format == "csv"  ? as_csv(subject)
                                          : as_text(subject, text_rows),
               verdict);
  const int status = study.finish();
  return status != kExitSuccess ? status : verdict;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      "report",
      "Say which loops compute on denormals or NaNs, waste lanes or keep seeing one value",
      {inputs_option(options->study),
       {"--format", "FORMAT", "How to write the report", &options->format, {"text", "json", "csv"}},
       {"--html", "FILE", "Also write it as one page, with source text and heat maps",
        &options->html},
       {"-n,--top", "N", "Show N functions, loops and instructions, even cold ones; 0 shows all",
        &options->top},
       {"--fail-on", "KINDS", "Exit with status 3 if there is a finding of these kinds, or of any",
        &options->fail_on},
       functions_option(options->study),
       source_directory_option(options->study)},
      [options] { return run_report(*options); }};
  add_study_options(command.options, options->study);
  return command;
}

}  // namespace perfregs::cli
