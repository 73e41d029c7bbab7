// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The files of /proc. One that cannot be read, since its task has gone, reads as empty.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/system.h"

namespace perfregs::detail::recorder {

// "/proc/TID/task/TID/NAME", which speaks of the one thread.
std::string proc_path(pid_t tid, std::string_view name);
std::string read_text(const std::string& path);
// The entries of a directory whose names are numbers.
std::vector<int> numbered_entries(const std::string& path);

// These take a blank-separated word from the front of `text`. A number ends at any other character,
// which is taken too.
std::string_view take_word(std::string_view& text);
uint64_t take_number(std::string_view& text, int base = 10);

// A file that is read again and again. It stays open from its first use, while descriptors last.
class ProcFile {
 public:
  ProcFile(pid_t tid, const char* name) : tid_(tid), name_(name) {}

  // Returns the part of `buffer` that was filled.
  std::string_view read(std::span<char> buffer, uint64_t offset = 0);

 private:
  pid_t tid_;
  const char* name_;
  Fd fd_;
};

// A thread's stat file.
struct TaskStat {
  static TaskStat parse(std::string_view text);

  std::string name;
  char state = '?';
  uint64_t cpu_time = 0;  // in steps of a clock tick
  uint64_t virtual_bytes = 0;
  uint64_t ignored_signals = 0;
  uint32_t cpu = 0;
};

// A thread's status file.
class TaskStatus {
 public:
  explicit TaskStatus(pid_t tid) : text_(read_text(proc_path(tid, "status"))) {}

  // The first number of a line; 0 if there is no such line.
  uint64_t number(std::string_view key, int base = 10) const;
  pid_t id(std::string_view key) const { return static_cast<pid_t>(number(key)); }

 private:
  std::string text_;
};

}  // namespace perfregs::detail::recorder
