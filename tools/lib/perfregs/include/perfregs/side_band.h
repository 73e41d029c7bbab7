// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The records that say what was running and where its code was. Their strings are the file's own
// bytes, and live as long as the Recording.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "perfregs/sample.h"

namespace perfregs {

// An executable mapping. Data mappings are left out.
struct Mmap {
  int32_t pid = 0;  // -1 for the kernel and its modules
  int32_t tid = 0;
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
  std::string_view path;
  std::string_view build_id;  // lower-case hex; only with perf record --buildid-mmap
  // These four are 0 with a build id, and in old recordings.
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  CpuMode mode = CpuMode::kUnknown;
};

struct Comm {
  int32_t pid = 0;
  int32_t tid = 0;
  std::string_view name;
  bool exec = false;
};

struct Fork {
  int32_t pid = 0;
  int32_t tid = 0;
  int32_t parent_pid = 0;
  int32_t parent_tid = 0;
  // perf made this record up for a task that was already running. Its own mappings follow, and it
  // inherits none.
  bool synthesized = false;
};

struct Exit {
  int32_t pid = 0;
  int32_t tid = 0;
};

struct SideBand {
  uint64_t moment = 0;  // comparable with Sample::moment; 0 for what preceded the recording
  std::variant<Mmap, Comm, Fork, Exit> record;
};

// Code that the kernel made while it ran: a BPF program, or a trampoline of ftrace or kprobes.
struct KernelSymbol {
  uint64_t moment = 0;  // as in SideBand
  uint64_t address = 0;
  uint32_t size = 0;
  bool removed = false;  // the code is gone from this moment on
  std::string_view name;
};

// An entry of the build-id table.
struct BuildId {
  std::string_view path;
  // Lower-case hex. A perf older than 5.11 pads shorter ids with zeros to 20 bytes.
  std::string_view id;
  CpuMode mode = CpuMode::kUnknown;
};

}  // namespace perfregs
