// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recorder's events, and their records in the kernel's layout.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/recorder.h"
#include "perfregs/recorder_data.h"
#include "recorder/data_file.h"
#include "recorder/operands.h"
#include "recorder/tracee.h"
#include "recorder/vector_state.h"

namespace perfregs::detail::recorder {

struct TaskId {
  pid_t pid = 0;
  pid_t tid = 0;
};

// A thread at one stop.
struct Snapshot {
  TaskId task;
  uint64_t time = 0;
  uint32_t cpu = 0;
  Gprs gprs{};
  VectorState vectors;
  std::vector<OperandValue> operands;
  std::vector<uint64_t> callers;  // return addresses, innermost first
};

struct Mapping {
  bool operator==(const Mapping&) const = default;

  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint64_t inode = 0;
  uint32_t protection = 0;
  uint32_t flags = 0;
  std::string path;
};

// A trap always has its callers, and perf report goes wrong if only one event has them.
inline bool wants_callers(const RecordOptions& options) {
  return options.call_graph || options.traps != 0;
}

class Records {
 public:
  Records(std::string path, const RecordOptions& options, const VectorLayout& layout);

  // `step` is 0 for the timer's sample.
  void sample(const Snapshot& snapshot, uint64_t period, unsigned step);
  void trap(const Snapshot& snapshot, unsigned exceptions);
  // `build_id` is in hex, and may be empty.
  void mapping(TaskId task, uint64_t time, const Mapping& mapping, std::string_view build_id);
  void name(TaskId task, uint64_t time, std::string_view name, bool exec);
  void fork(TaskId task, TaskId parent);
  void exit(TaskId task, TaskId parent);

  DataFile& file() { return file_; }
  uint64_t samples() const { return samples_; }

 private:
  void add_sample(const Snapshot& snapshot, uint64_t period, RecorderDataWriter data, bool trap);
  void add_registers(const Snapshot& snapshot);
  void add_side_band(uint32_t type, uint16_t misc, TaskId task, uint64_t time, Buffer& body);
  void add_task(uint32_t type, TaskId task, TaskId parent);

  VectorLayout layout_;
  bool call_graph_;
  DataFile file_;
  Buffer sample_;
  uint64_t samples_ = 0;
};

}  // namespace perfregs::detail::recorder
