// SPDX-License-Identifier: GPL-2.0
// What report, annotate and diff have in common: their options, and the analysis of the recordings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "report/source_files.h"
#include "report/subject.h"

namespace perfregs::cli {

// As the command line gives them.
struct StudyOptions {
  std::vector<std::string> inputs;  // perf.data if there are none
  std::vector<std::string> pids;
  std::string time;
  std::string threads;
  std::string source_directory;
  bool no_source = false;
  AnalysisOptions analysis;
};

// -i, which may be repeated.
Option inputs_option(StudyOptions& study);
// -S
Option functions_option(StudyOptions& study);
// --source-dir
Option source_directory_option(StudyOptions& study);
// The other filters, --threads, --no-source and the options that say where binaries are.
void add_study_options(std::vector<Option>& options, StudyOptions& study);

// Throws UsageError, which names the option, for anything but a whole number up to `most`.
size_t parse_count(std::string_view option, const std::string& text, size_t most = SIZE_MAX);

class Study {
 public:
  // Opens the recordings and analyses them. Throws UsageError for a wrong option.
  explicit Study(const StudyOptions& options);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;

  // Collects the profile again, with every function that has a sample. The report stays.
  void collect_cold_code();

  const AnalysisOptions& options() const { return options_; }
  const Profile& profile() const { return profile_; }
  Subject subject() const { return {name_, recordings_, report_}; }
  SourceFiles& sources() { return sources_; }

  // To be called after the output: prints the recordings' problems, and returns the exit status.
  int finish() const;

 private:
  Profile collect_with(const AnalysisOptions& options);
  void add_full_names(std::vector<std::string>& functions);
  TimeRange time_span();

  AnalysisOptions options_;
  std::string name_;
  std::vector<Recording> recordings_;
  Profile profile_;
  Report report_;
  SourceFiles sources_;
};

}  // namespace perfregs::cli
