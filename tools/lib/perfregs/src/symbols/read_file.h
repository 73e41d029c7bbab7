// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads the files that a recording names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfregs::detail {

// Opens nothing else, since opening a FIFO would block and opening a device may act.
class RegularFile {
 public:
  explicit RegularFile(const std::string& path);
  RegularFile(const RegularFile&) = delete;
  RegularFile& operator=(const RegularFile&) = delete;
  ~RegularFile();

  explicit operator bool() const { return fd_ >= 0; }
  int fd() const { return fd_; }

 private:
  int fd_ = -1;
};

// The contents of a regular file, those of /proc included; empty if it cannot be read or is larger
// than any list of symbols.
std::string read_file(const std::string& path);

// These take something from the front of `text`.
std::string_view take_line(std::string_view& text);
// A number, and the blanks that must follow it.
std::optional<uint64_t> take_hex(std::string_view& text);

}  // namespace perfregs::detail
