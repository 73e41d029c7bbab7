// SPDX-License-Identifier: GPL-2.0
// perf-regs record: samples a program's registers through ptrace, on any kernel.
#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <fstream>
#include <memory>
#include <system_error>

#include "command.h"
#include "output.h"
#include "perfregs/recorder.h"
#include "perfregs/recorder_data.h"

namespace perfregs::cli {
namespace {

constexpr std::array<std::pair<const char*, unsigned>, 5> kTrapKinds = {{
    {"invalid", kFpInvalid},
    {"overflow", kFpOverflow},
    {"divide", kFpDivide},
    {"denormal", kFpDenormal},
    {"underflow", kFpUnderflow},
}};

struct RecordArguments {
  std::string output;
  std::string frequency = std::to_string(RecordOptions().frequency);
  bool call_graph = false;
  std::string pid;
  std::string steps;
  std::vector<std::string> traps;
  bool no_cache = false;
  std::vector<std::string> command;
};

unsigned number_within(std::string_view option, const std::string& text, unsigned least,
                       unsigned most) {
  unsigned number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end || number < least || number > most) {
    throw UsageError(
        fmt::format("{}: {} is not a number from {} to {}", option, text, least, most));
  }
  return number;
}

unsigned exceptions_named(const std::string& name) {
  for (const auto& [kind, exception] : kTrapKinds) {
    if (strcasecmp(kind, name.c_str()) == 0) return exception;
  }
  throw UsageError(fmt::format(
      "--trap: {} is not one of invalid, overflow, divide, denormal and underflow", name));
}

// The ranks of an MPI job would overwrite each other's perf.data.
std::string default_output() {
  const bool rank = std::ranges::any_of(std::array{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
                                        [](const char* name) { return getenv(name) != nullptr; });
  return rank ? "perf.data.%h.%p" : "perf.data";
}

std::string default_cache() {
  if (const char* const configured = getenv("PERF_BUILDID_DIR")) return configured;
  const char* const home = getenv("HOME");
  return home != nullptr ? std::string(home) + "/.debug" : "";
}

std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

// Chance alone leaves a few periods unsampled, so only a large shortfall is worth a warning.
void warn_of_unsampled_time(const RecordSummary& summary, unsigned frequency) {
  const double used = static_cast<double>(summary.time_used) / 1e9;
  const double unsampled = used - static_cast<double>(summary.time_sampled) / 1e9;
  if (unsampled < std::max({used / 4, 25.0 / frequency, 0.1})) return;
  print_diagnostic(fmt::format(
      "no sample stands for {:.2f} s of the program's {:.2f} s of CPU time, because threads ended "
      "before the tracer's turn came; an idle CPU or CAP_SYS_NICE gives it more turns",
      unsampled, used));
}

void print_summary(const RecordSummary& summary, bool trapping) {
  const auto counted = [](uint64_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  print_diagnostic(fmt::format(
      "recorded {}{} in {} ({:.2f} MB)", counted(summary.samples, "sample"),
      trapping ? " and " + counted(summary.traps, "trap") : "",
      summary.path == "-" ? "a pipe" : summary.path, static_cast<double>(summary.bytes) / 1e6));
  if (summary.rests != 0) {
    print_diagnostic(
        "some instructions trapped so often that their kind of trap was off for much of the time; "
        "mend those first, since rarer ones may have been missed");
  }
  for (const auto& [kind, exception] : kTrapKinds) {
    if ((summary.missed & exception) == 0) continue;
    print_diagnostic(
        fmt::format("an exception of the kind {} was missed, because the program had just masked "
                    "it in MXCSR; a higher -F turns the trap on again sooner",
                    kind));
  }
}

RecordOptions options_from(const RecordArguments& arguments) {
  RecordOptions options;
  options.output = arguments.output.empty() ? default_output() : arguments.output;
  if (options.output == "-" && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("standard output is a terminal; pipe it into `perf regs report -i -`");
  }
  options.frequency = number_within("-F", arguments.frequency, 1, RecordOptions::kMaxFrequency);
  options.call_graph = arguments.call_graph;
  if (!arguments.steps.empty()) {
    options.steps = number_within("--steps", arguments.steps, 0, RecordOptions::kMaxSteps);
  }
  for (const std::string& name : arguments.traps) options.traps |= exceptions_named(name);
  if (!arguments.no_cache) options.build_id_cache = default_cache();
  options.command_line = own_command_line();
  options.warn = print_diagnostic;
  options.finished = [trapping = options.traps != 0,
                      frequency = options.frequency](const RecordSummary& summary) {
    print_summary(summary, trapping);
    warn_of_unsampled_time(summary, frequency);
  };
  return options;
}

int run_record(const RecordArguments& arguments) {
  constexpr int kExitCannotRun = 126;  // these two are the shell's
  constexpr int kExitNotFound = 127;
  const RecordOptions options = options_from(arguments);
  if (!arguments.pid.empty()) {
    const auto pid = static_cast<pid_t>(number_within("-p", arguments.pid, 1, INT_MAX));
    return record_process(pid, options, arguments.command);
  }
  if (arguments.command.empty()) throw UsageError("give a command to run, or a process with -p");
  try {
    perfregs::record_command(arguments.command, options);
  } catch (const std::system_error& error) {
    print_diagnostic(error.what());
    return error.code() == std::errc::no_such_file_or_directory ? kExitNotFound : kExitCannotRun;
  }
}

}  // namespace

Command record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  return {
      .name = "record",
      .summary = "Record a program's registers on any kernel: record [OPTIONS] [--] COMMAND...",
      .options = {{"-o,--output", "FILE",
                   "Where to write, by default perf.data; %p is the process id, %h the host, and "
                   "- a pipe",
                   &arguments->output},
                  {"-F,--freq", "HZ", "Samples for each second of a thread's CPU time",
                   &arguments->frequency},
                  {"-g,--call-graph", "", "Record the callers too", &arguments->call_graph},
                  {"-p,--pid", "PID", "Record this process, until it, COMMAND or Ctrl-C ends it",
                   &arguments->pid},
                  {"--steps", "N", "Also record the N instructions after each sample",
                   &arguments->steps},
                  {"--trap", "KINDS",
                   "Record the instructions that raise these floating-point exceptions: invalid, "
                   "overflow, divide, denormal, underflow",
                   &arguments->traps},
                  {"-N,--no-buildid-cache", "", "Do not keep the program's binaries in ~/.debug",
                   &arguments->no_cache}},
      .run = [arguments] { return run_record(*arguments); },
      .program = &arguments->command};
}

}  // namespace perfregs::cli
