// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/read_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace perfregs::detail {

RegularFile::RegularFile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    fd_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  }
}

RegularFile::~RegularFile() {
  if (fd_ >= 0) close(fd_);
}

std::string read_file(const std::string& path) {
  constexpr off_t kLargest = 256 << 20;
  const RegularFile file(path);
  struct stat status{};
  if (!file || fstat(file.fd(), &status) != 0 || status.st_size > kLargest) return {};

  std::string text;
  text.reserve(status.st_size);
  char block[1 << 16];
  for (ssize_t size = 0; (size = read(file.fd(), block, sizeof(block))) > 0;) {
    if (text.size() > kLargest) return {};
    text.append(block, size);
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::optional<uint64_t> take_hex(std::string_view& text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  auto [next, error] = std::from_chars(text.data(), end, value, 16);
  if (error != std::errc() || next == end) return std::nullopt;
  do {
    ++next;
  } while (next != end && (*next == ' ' || *next == '\t'));
  text.remove_prefix(next - text.data());
  return value;
}

}  // namespace perfregs::detail
