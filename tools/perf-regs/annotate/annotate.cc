// SPDX-License-Identifier: GPL-2.0
// perf-regs annotate: one function's source and assembly, with what its lanes held.
#include <algorithm>
#include <functional>
#include <memory>

#include "annotate/listing_text.h"
#include "command.h"
#include "output.h"
#include "report/json.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/study.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

// A colder function takes a second pass over the recording.
constexpr size_t kFunctionsAtHand = 100;

struct AnnotateOptions {
  std::string symbol;
  std::string format = "text";
  bool all = false;
  StudyOptions study;
};

bool is_same_function(const Place& a, const Place& b) {
  return a.event == b.event && a.function == b.function && a.binary == b.binary &&
         a.build_id == b.build_id;
}

// "f" for "space::f<int>.isra.0".
std::string_view bare_name(std::string_view name) {
  name = without_clone_suffix(name);
  size_t start = 0;
  size_t end = name.size();
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '<' && depth++ == 0) end = at;
    if (name[at] == '>' && depth > 0) --depth;
    if (depth == 0 && name.substr(at).starts_with("::")) {
      start = at + 2;
      end = name.size();
    }
  }
  return name.substr(start, end - start);
}

// Those with exactly that name, or else those that it is a shorter name of. The heaviest is first.
std::vector<FunctionReport> functions_named(const Study& study, const std::string& symbol) {
  const Subject subject = study.subject();
  std::vector<FunctionReport> exact;
  std::vector<FunctionReport> loose;
  for (const FunctionReport& function : study.profile().functions) {
    const std::string_view name = without_clone_suffix(function.function);
    if (function.function == symbol || name == symbol || shortened(function.function) == symbol) {
      exact.push_back(function);
    } else if (bare_name(name) == symbol || name.ends_with("::" + symbol) ||
               name.starts_with(symbol + "<")) {
      loose.push_back(function);
    }
  }
  std::vector<FunctionReport> found = exact.empty() ? std::move(loose) : std::move(exact);
  std::ranges::stable_sort(found, std::greater(), [&](const FunctionReport& function) {
    return subject.share(function, function.weight);
  });
  return found;
}

// The function of the first finding, or else the hottest.
FunctionReport default_function(const Subject& subject) {
  const Report& report = subject.report;
  if (!report.findings.empty()) {
    const InstructionReport& at = subject.instruction(report.findings.front());
    for (const FunctionReport& function : report.functions) {
      if (is_same_function(function, at)) return function;
    }
  }
  return std::ranges::max(report.functions, {}, [&](const FunctionReport& function) {
    return subject.share(function, function.weight);
  });
}

std::string hottest_names(const Report& report) {
  constexpr size_t kNames = 5;
  std::string names;
  for (size_t n = 0; n < std::min(report.functions.size(), kNames); ++n) {
    const std::string& name = report.functions[n].function;
    if (!name.empty())
      names.append(names.empty() ? "; these functions have samples: " : ", ")
          .append(shortened(name));
  }
  return names;
}

Listing list_function(const Study& study, const FunctionReport& function) {
  const Subject subject = study.subject();
  Listing result{function, listing(study.profile(), function, study.options()), {}, {}};
  // The report's own entry also has the source line, and what the findings affect.
  for (const FunctionReport& reported : subject.report.functions) {
    if (is_same_function(reported, function) && reported.address == function.address) {
      result.function = reported;
    }
  }
  for (const LoopReport& loop : study.profile().loops) {
    if (is_same_function(loop, function)) result.loops.push_back(loop);
  }
  for (const Finding& finding : subject.report.findings) {
    const InstructionReport& at = subject.instruction(finding);
    if (is_same_function(at, function) &&
        std::ranges::count(result.instructions, at.address, &Place::address) != 0) {
      result.findings.push_back(finding);
    }
  }
  return result;
}

std::vector<Listing> choose_listings(Study& study, const std::string& symbol) {
  if (study.subject().report.functions.empty())
    throw std::runtime_error(no_findings(study.subject()));
  if (symbol.empty()) return {list_function(study, default_function(study.subject()))};

  std::vector<FunctionReport> functions = functions_named(study, symbol);
  if (functions.empty()) {
    study.collect_cold_code();
    functions = functions_named(study, symbol);
  }
  if (functions.empty()) {
    for (const std::string& note : notes_on(study.subject())) print_diagnostic("note: " + note);
    throw UsageError("no sample is in a function called '" + symbol + "'" +
                     hottest_names(study.subject().report));
  }
  std::vector<Listing> listings;
  listings.reserve(functions.size());
  for (const FunctionReport& function : functions) {
    listings.push_back(list_function(study, function));
  }
  return listings;
}

std::string listings_json(const Subject& subject, const std::vector<Listing>& listings,
                          SourceFiles& sources) {
  const auto line_json = [&](const InstructionReport& at) {
    return instruction_json(subject, at)
        .string("source", sources.line(at.source_file, at.source_line).value_or(""))
        .text();
  };
  const auto listing_json = [&](const Listing& listing) {
    return function_json(subject, listing.function)
        .array("findings", listing.findings,
               [&](const Finding& finding) { return finding_json(subject, finding).text(); })
        .array("instructions", listing.instructions, line_json)
        .text();
  };
  return JsonObject()
             .number("version", kJsonVersion)
             .array("functions", listings, listing_json)
             .array("notes", notes_on(subject), json_string)
             .text() +
         "\n";
}

int run_annotate(AnnotateOptions& options) {
  options.study.analysis.limit = kFunctionsAtHand;
  check_symbol_options(options.study.analysis.symbols);
  Study study(options.study);
  const std::vector<Listing> listings = choose_listings(study, options.symbol);
  write_output(options.format == "json"
                   ? listings_json(study.subject(), listings, study.sources())
                   : listings_text(study.subject(), listings, study.sources(), options.all));
  return study.finish();
}

}  // namespace

Command annotate_command() {
  const auto options = std::make_shared<AnnotateOptions>();
  Command command{
      "annotate",
      "Show a function's source and assembly, with the lanes beside each instruction",
      {{"symbol,-s,-S,--symbol", "NAME",
        "The function; by default that of the first finding, or the hottest", &options->symbol},
       inputs_option(options->study),
       {"--format", "FORMAT", "How to write the listing", &options->format, {"text", "json"}},
       {"--all", "", "Show every instruction of a long function", &options->all},
       source_directory_option(options->study)},
      [options] { return run_annotate(*options); }};
  add_study_options(command.options, options->study);
  return command;
}

}  // namespace perfregs::cli
