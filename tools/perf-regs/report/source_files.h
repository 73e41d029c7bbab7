// SPDX-License-Identifier: GPL-2.0
// The text of the source files that debug information names. Those names are not to be trusted, so
// only regular text files of a bounded size are read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace perfregs::cli {

class SourceFiles {
 public:
  static constexpr size_t kMaxFileBytes = 16 << 20;
  static constexpr size_t kMaxTotalBytes = 64 << 20;
  static constexpr size_t kMaxLineBytes = 200;

  // A file is looked for in `directory`, under ever shorter tails of its path, and then at its own
  // path under `symfs`. Both may be empty.
  SourceFiles(std::string symfs, std::string directory);

  // One line, counted from 1, with its tabs expanded and cut after kMaxLineBytes. It is not
  // escaped.
  std::optional<std::string> line(const std::string& path, unsigned number);
  // Whether the file was written after a time in nanoseconds since 1970. A time of 0 is unknown.
  bool is_newer_than(const std::string& path, int64_t time);

 private:
  struct File {
    std::string text;
    std::vector<uint32_t> line_starts;
    int64_t modified = 0;
  };

  const File& file(const std::string& path);
  bool load(const std::string& path, File& file);

  std::string symfs_;
  std::string directory_;
  std::map<std::string, File> files_;
  size_t bytes_read_ = 0;
};

}  // namespace perfregs::cli
