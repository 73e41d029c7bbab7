// SPDX-License-Identifier: GPL-2.0
#include "report/study.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "info/counts.h"
#include "input.h"
#include "output.h"
#include "report/name_lists.h"
#include "report/short_names.h"
#include "report/time_ranges.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

constexpr size_t kMostThreads = 256;

AnalysisOptions analysis_options(const StudyOptions& options) {
  AnalysisOptions analysis = options.analysis;
  analysis.source_lines = !options.no_source;
  analysis.filters.events = rejoin_event_terms(analysis.filters.events);
  for (const std::string& pid : options.pids) {
    // perf gives this pid to samples that belong to no process.
    analysis.filters.pids.push_back(
        pid == "-1" ? -1 : static_cast<int32_t>(parse_count("--pid", pid, INT32_MAX)));
  }
  if (!options.threads.empty()) {
    analysis.threads = parse_count("--threads", options.threads, kMostThreads);
  }
  // A mistake in the ranges should not have to wait until a pipe has been read.
  parse_time_ranges(options.time, [] { return TimeRange(); });
  return analysis;
}

}  // namespace

Option inputs_option(StudyOptions& study) {
  return as_input({"-i,--input", "FILE",
                   "The recording, if not perf.data, or - for a pipe; repeat it to add up several",
                   &study.inputs});
}

Option functions_option(StudyOptions& study) {
  return {"-S,--symbol,--symbols", "NAMES", "Only these functions",
          &study.analysis.filters.functions};
}

Option source_directory_option(StudyOptions& study) {
  return {"--source-dir", "DIR", "Look for source files in this directory first",
          &study.source_directory};
}

void add_study_options(std::vector<Option>& options, StudyOptions& study) {
  Filters& filters = study.analysis.filters;
  options.insert(
      options.end(),
      {{"-e,--event", "NAMES", "Only these events", &filters.events},
       {"-p,--pid", "PIDS", "Only these processes", &study.pids},
       {"-c,--comm,--comms", "NAMES", "Only threads with these names", &filters.comms},
       {"-d,--dso,--dsos", "NAMES", "Only these binaries, by path or file name", &filters.binaries},
       {"--time", "RANGES", "Only these times, as for perf report: 12.5,14 or 10%/2 or 0%-50%",
        &study.time},
       {"--threads", "N", "Analyse on N threads; the result is the same", &study.threads},
       {"--no-source", "", "Do not look up source lines or read source files", &study.no_source}});
  add_symbol_options(options, study.analysis.symbols);
}

size_t parse_count(std::string_view option, const std::string& text, size_t most) {
  size_t number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  const std::string what = std::string(option) + ": " + text;
  if (result.ec != std::errc() || result.ptr != end) {
    throw UsageError(what + " is not a whole number");
  }
  if (number > most) throw UsageError(what + " is more than " + std::to_string(most));
  return number;
}

Study::Study(const StudyOptions& options)
    : options_(analysis_options(options)),
      sources_(options.analysis.symbols.symfs, options.source_directory) {
  if (std::ranges::count(options.inputs, "-") > 1) {
    throw UsageError("standard input can be read only once");
  }
  if (std::error_code error; !options.source_directory.empty() &&
                             !std::filesystem::is_directory(options.source_directory, error)) {
    print_diagnostic("warning: --source-dir " + options.source_directory + ": Not a directory");
  }
  for (const std::string& path :
       options.inputs.empty() ? std::vector<std::string>{"perf.data"} : options.inputs) {
    recordings_.push_back(open_input(path));
    name_.append(name_.empty() ? "" : " + ").append(path == "-" ? "standard input" : path);
  }
  options_.filters.times = parse_time_ranges(options.time, [&] { return time_span(); });
  std::vector<std::string> functions = rejoin_templates(options_.filters.functions);
  add_full_names(functions);
  options_.filters.functions = std::move(functions);
  profile_ = collect_with(options_);
  report_ = present(profile_, rank(find(profile_)), options_);
}

void Study::collect_cold_code() {
  AnalysisOptions everything = options_;
  everything.limit = 0;
  profile_ = collect_with(everything);
}

int Study::finish() const {
  int status = kExitSuccess;
  for (const Recording& recording : recordings_) status = std::max(status, finish_input(recording));
  return status;
}

Profile Study::collect_with(const AnalysisOptions& options) {
  try {
    return collect(recordings_, options);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

// A name that was copied from the text report may have been shortened there.
void Study::add_full_names(std::vector<std::string>& functions) {
  constexpr size_t kFunctionsSearched = 1000;
  const auto is_short = [](const std::string& name) { return name.find("<...>") != name.npos; };
  if (std::ranges::none_of(functions, is_short)) return;
  AnalysisOptions everywhere = options_;
  everywhere.filters.functions.clear();
  everywhere.limit = kFunctionsSearched;
  everywhere.hot_only = false;
  for (const FunctionReport& function : collect_with(everywhere).functions) {
    if (std::ranges::count(functions, shortened(function.function)) != 0) {
      functions.push_back(function.function);
    }
  }
}

TimeRange Study::time_span() {
  TimeRange span{UINT64_MAX, 0};
  for (Recording& recording : recordings_) {
    const SampleCounts counts = count_samples(recording);
    span = {std::min(span.first, counts.first_time), std::max(span.last, counts.last_time)};
  }
  return span.first <= span.last ? span : TimeRange();
}

}  // namespace perfregs::cli
