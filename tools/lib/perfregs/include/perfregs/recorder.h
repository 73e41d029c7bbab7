// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Records registers through ptrace, on any x86-64 kernel, into an ordinary perf.data.
//
// The tracer is a forked process in a session of its own, so that no signal meant for the program
// or for the caller can end it while it has a thread's state altered. Call these functions only
// from a process that has one thread.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace perfregs {

struct RecordSummary {
  std::string path;
  uint64_t bytes = 0;
  uint64_t samples = 0;  // steps included
  uint64_t traps = 0;    // exceptions that were caught, of which the file holds some for each place
  uint64_t rests = 0;    // times that a flood of exceptions turned a trap off for one period
  unsigned missed = 0;  // FpException bits that were raised while the program had masked them again
  // The program's CPU time, and the sum of the samples' periods, in nanoseconds. The second falls
  // short if threads end while the tracer waits for a CPU.
  uint64_t time_used = 0;
  uint64_t time_sampled = 0;
};

struct RecordOptions {
  static constexpr unsigned kMaxFrequency = 100'000;
  static constexpr unsigned kMaxSteps = 10'000;

  // %p stands for the process id, %h for the host name and %% for %. "-" is standard output. An
  // existing file is kept with ".old" added to its name.
  std::string output = "perf.data";
  unsigned frequency = 249;    // samples for each second of a thread's CPU time
  bool call_graph = false;     // traps imply it
  unsigned steps = 0;          // instructions to record after each sample
  unsigned traps = 0;          // FpException bits; see recorder_data.h
  std::string build_id_cache;  // where to keep the user's own binaries, as perf does in ~/.debug
  std::vector<std::string> command_line;  // for the file's header

  // These two run in the tracer. Of the caller's files, only standard error is open there.
  std::function<void(std::string_view message)> warn = [](std::string_view) {};
  std::function<void(const RecordSummary&)> finished = [](const RecordSummary&) {};
};

// Replaces this process with the command, as execvp() does, and records it and its descendants.
// The parent sees the command end only once the file is complete. Throws Error if recording cannot
// start, and std::system_error if the command cannot be run.
[[noreturn]] void record_command(const std::vector<std::string>& command,
                                 const RecordOptions& options);

// Records a running process, and what it starts, until it ends or the caller gets SIGINT, SIGTERM
// or SIGHUP. If `timer` is a command, its end stops the recording too. Returns the timer's exit
// status; otherwise 0, or 1 if the recording was cut short. Throws as record_command() does.
// With traps, the tracer may have to stay with the process after this returns, and then warns.
int record_process(pid_t pid, const RecordOptions& options,
                   const std::vector<std::string>& timer = {});

// Why record_command() cannot work on this machine; empty if it can.
std::string recorder_obstacle();

}  // namespace perfregs
