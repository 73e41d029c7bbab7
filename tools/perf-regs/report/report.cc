// SPDX-License-Identifier: GPL-2.0
// perf-regs report: what the sampled instructions did with their registers.
#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "command.h"
#include "input.h"
#include "output.h"
#include "report/formats.h"
#include "report/name_lists.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

// A terminal has less room than a page or a program.
constexpr size_t kTextRows = 10;
constexpr size_t kOtherRows = 50;

struct ReportOptions {
  std::string input;
  std::string format = "text";
  std::string html;
  std::string top;
  bool no_source = false;
  std::vector<std::string> pids;
  AnalysisOptions analysis;
};

template <typename Number>
Number parse_number(std::string_view option, const std::string& text) {
  Number number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) {
    throw UsageError(fmt::format("{}: {} is not a whole number", option, text));
  }
  return number;
}

void write_file(const std::string& path, const std::string& text) {
  std::FILE* const file = std::fopen(path.c_str(), "w");
  const bool written =
      file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

int run(ReportOptions& options) {
  AnalysisOptions& analysis = options.analysis;
  const bool json = options.format == "json";
  size_t text_rows = kTextRows;
  analysis.limit = json || !options.html.empty() ? kOtherRows : kTextRows;
  if (!options.top.empty()) analysis.limit = text_rows = parse_number<size_t>("--top", options.top);
  analysis.hot_only = options.top.empty();
  analysis.source_lines = !options.no_source;
  analysis.filters.events = rejoin_event_terms(analysis.filters.events);
  analysis.filters.functions = rejoin_templates(analysis.filters.functions);
  for (const std::string& pid : options.pids) {
    analysis.filters.pids.push_back(parse_number<int32_t>("--pid", pid));
  }
  if (std::error_code error; std::filesystem::equivalent(options.html, options.input, error)) {
    throw UsageError("--html would overwrite the recording");
  }
  check_symbol_options(analysis.symbols);

  Recording recording = open_input(options.input);
  Report report;
  try {
    report = analyze(recording, analysis);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }

  const std::string name = options.input == "-" ? "standard input" : options.input;
  const Subject subject{name, recording, report};
  if (options.html == "-") {
    write_output(as_html(subject));
    return finish_input(recording);
  }
  // First, since a closed pipe ends the program.
  if (!options.html.empty()) write_file(options.html, as_html(subject));
  write_output(json ? as_json(subject) : as_text(subject, text_rows));
  return finish_input(recording);
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Filters& filters = options->analysis.filters;
  Command command{
      "report",
      "Say which instructions waste lanes, compute on denormals or keep seeing one value",
      {input_option(options->input),
       {"--format", "FORMAT", "How to write the report", &options->format, {"text", "json"}},
       {"--html", "FILE", "Also write it as one page, with lane heat maps", &options->html},
       {"-n,--top", "N", "Show N functions and N instructions, or all for 0, not just the hot ones",
        &options->top},
       {"--no-source", "", "Do not look up source lines", &options->no_source},
       {"-e,--event", "NAMES", "Only these events", &filters.events},
       {"-p,--pid", "PIDS", "Only these processes", &options->pids},
       {"-c,--comm,--comms", "NAMES", "Only threads with these names", &filters.comms},
       {"-d,--dso,--dsos", "NAMES", "Only these binaries, by path or file name", &filters.binaries},
       {"-S,--symbol,--symbols", "NAMES", "Only these functions", &filters.functions}},
      [options] { return run(*options); }};
  add_symbol_options(command.options, options->analysis.symbols);
  return command;
}

}  // namespace perfregs::cli
