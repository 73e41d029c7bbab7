// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Keeps the file's mmap records up to date. Stopping a process at each mmap() would cost too much,
// so its maps file is read when a sample shows that what we know may be out of date.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "recorder/mapped_files.h"
#include "recorder/memory.h"
#include "recorder/records.h"

namespace perfregs::detail::recorder {

// The executable mappings of one process.
class Mappings {
 public:
  bool contain(uint64_t address) const { return index_of(address) < entries_.size(); }
  // Whether the code at `ip` is that of a known mapping. It is not, if a library has been replaced
  // by another at the same address.
  bool explain(pid_t tid, uint64_t ip, Memory& memory);
  void note_sample(uint64_t ip);
  // Whether to scan without need, which catches the libraries that no sample lands in.
  bool scan_is_due(uint64_t time, uint64_t virtual_bytes) const;

  // Records the new mappings, as of just before `time`. Returns whether there were any.
  bool scan(TaskId task, uint64_t time, uint64_t virtual_bytes, MappedFiles& files,
            Records& records);

 private:
  struct Entry {
    Mapping mapping;
    std::shared_ptr<MappedFile> file;
    uint64_t checked_at = 0;
    bool patched = false;  // its code is known to differ from the file's
  };

  size_t index_of(uint64_t address) const;

  std::vector<Entry> entries_;  // by address
  uint64_t scanned_at_ = 0;
  uint64_t affordable_at_ = 0;
  uint64_t virtual_bytes_ = 0;
};

}  // namespace perfregs::detail::recorder
