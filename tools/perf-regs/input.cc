// SPDX-License-Identifier: GPL-2.0
#include "input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "output.h"

namespace perfregs::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::string describe(const Progress& progress) {
  if (progress.phase == Progress::Phase::kReceiving) {
    return fmt::format("Receiving: {} MiB", progress.bytes >> 20);
  }
  return fmt::format("{}: {}% of {} MiB",
                     progress.phase == Progress::Phase::kIndexing ? "Indexing" : "Reading samples",
                     100 * progress.bytes / progress.total_bytes, progress.total_bytes >> 20);
}

// Ctrl-C is how `perf record -o - | perf regs ...` is told to finish. The signal reaches us too, so
// we ignore the first one while perf is still writing.
void sit_out_one_interrupt(bool on) {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_IGN) return;
  action.sa_handler = on ? +[](int) {} : SIG_DFL;
  action.sa_flags = on ? SA_RESETHAND : 0;
  sigaction(SIGINT, &action, nullptr);
}

// Recordings and binaries are mapped. The library notices a recording that shrinks between two
// batches; in the middle of one, or in a binary, the kernel sends SIGBUS.
void explain_bus_errors(const std::string& path) {
  static std::string message;
  static std::atomic_flag reported;
  message =
      diagnostic_line(fmt::format("{}, or a binary that it names, shrank while it was being read",
                                  path == "-" ? "standard input" : path));
  struct sigaction action{};
  action.sa_handler = [](int) {
    while (reported.test_and_set()) pause();
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
    _exit(kExitBadInput);
  };
  sigaction(SIGBUS, &action, nullptr);
}

class ProgressDisplay {
 public:
  void operator()(const Progress& progress) {
    if (const bool receiving = progress.phase == Progress::Phase::kReceiving;
        receiving != receiving_) {
      receiving_ = receiving;
      sit_out_one_interrupt(receiving);
    }
    if (!terminal_ || Clock::now() < due_) return;
    due_ = Clock::now() + std::chrono::milliseconds(100);
    show_status(describe(progress));
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool receiving_ = false;
  Clock::time_point due_ = Clock::now() + std::chrono::milliseconds(500);
};

}  // namespace

Option input_option(std::string& path) {
  path = "perf.data";
  return {"-i,--input", "FILE", "The recording: a file, a --threads directory, or - for a pipe",
          &path};
}

Recording open_input(const std::string& path) {
  if (path == "-" && isatty(STDIN_FILENO) != 0) {
    throw UsageError("standard input is a terminal; pipe `perf record -o -` into this command");
  }
  explain_bus_errors(path);
  return Recording(path, ProgressDisplay());
}

int finish_input(const Recording& recording) {
  show_status("");
  for (const Problem& problem : recording.problems()) {
    print_diagnostic(fmt::format("{}{}: offset {}: {}",
                                 problem.kind == Problem::Kind::kSkipped ? "warning: " : "",
                                 problem.file, problem.offset, problem.cause));
  }
  return recording.damaged() ? kExitBadInput : kExitSuccess;
}

}  // namespace perfregs::cli
