// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The bytes of one file of a recording.
#pragma once

#include <string>
#include <thread>

#include "perfregs/recording.h"
#include "reader/cursor.h"

namespace perfregs::detail {

class InputFile {
 public:
  // Maps `path`, or standard input for "-". Throws Error.
  InputFile(const std::string& path, const Recording::ProgressHandler& progress);
  // Borrows the caller's memory.
  explicit InputFile(Bytes bytes) : name_("memory"), bytes_(bytes) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }
  Bytes bytes() const { return bytes_; }
  int64_t modified_ns() const { return modified_ns_; }

  // Throws Error if the file is shorter than it was. Reading what is gone would raise SIGBUS.
  void check_size() const;

  // Has another thread take the page faults of a small file, ahead of the first pass.
  void read_ahead();
  // Says that a range of a large file has been read, so that it stops counting as this process's
  // memory. It can still be read again.
  void release(uint64_t begin, uint64_t end) const;

 private:
  void map(int fd);

  std::string name_;
  Bytes bytes_;
  bool mapped_ = false;
  int64_t modified_ns_ = 0;
  std::string path_;  // empty unless others can change the file
  uint64_t inode_ = 0;
  std::jthread populator_;
};

}  // namespace perfregs::detail
