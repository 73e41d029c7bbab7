// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the tracer keeps for each process and thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "recorder/call_guard.h"
#include "recorder/cpu_meter.h"
#include "recorder/ignore_again.h"
#include "recorder/mappings.h"
#include "recorder/traps.h"
#include "recorder/unwinder.h"

namespace perfregs::detail::recorder {

// A process, until its next exec.
struct Process {
  Process(pid_t pid, pid_t parent, uint64_t image) : pid(pid), parent(parent), image(image) {}

  pid_t pid;
  pid_t parent;
  uint64_t image;  // a serial number
  Mappings mappings;
  Unwinder unwinder;
  // With traps: which of the signals that they raise it ignores, and where it made a system call.
  uint64_t ignored_trap_signals = 0;
  uint64_t call_address = 0;

  // Its CPU time as far as its threads' meters explain it. More means that a dormant one has woken.
  uint64_t explained_time = 0;
  uint64_t checked_at_tick = 0;
  bool has_woken_thread = false;
};

// The single steps that follow a sample.
struct Steps {
  unsigned done = 0;
  uint64_t period = 0;  // of each
  // The callers, if the instruction being stepped leaves them as they are.
  std::optional<std::vector<uint64_t>> callers;
};

struct Thread {
  Thread(pid_t tid, std::shared_ptr<Process> process, uint64_t period, unsigned traps)
      : tracee(tid),
        process(std::move(process)),
        memory_file(tid, "mem"),
        meter(tid, period),
        guard(tracee),
        traps(tracee, traps) {}

  TaskId id() const { return {process->pid, tracee.tid()}; }
  bool stepping() const { return steps || trapped != nullptr; }

  Tracee tracee;
  std::shared_ptr<Process> process;
  ProcFile memory_file;
  CpuMeter meter;
  CallGuard guard;
  ThreadTraps traps;
  BorrowedSignals signals;

  std::string name;          // as last recorded
  uint32_t mxcsr_mode = 0;   // at its last sample
  bool interrupted = false;  // by us, and it has not stopped for that yet
  bool in_call = false;      // between the two stops of a system call
  uint64_t sample_tick = 0;  // when a sample was asked for, or 0
  std::optional<Steps> steps;
  std::unique_ptr<Snapshot> trapped;  // before the instruction that is being stepped over
  bool rest_after_trap = false;
  std::optional<IgnoreAgain> ignore_again;
};

}  // namespace perfregs::detail::recorder
