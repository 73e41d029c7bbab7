// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/perf_map.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "symbols/read_file.h"

namespace perfregs::detail {
namespace {

// Documentation/guide/binaries.md lists these for users.
constexpr size_t kLongestLine = 64 << 10;
constexpr size_t kMostMemory = 256 << 20;

class PerfMapParser {
 public:
  explicit PerfMapParser(PerfMap& map) : map_(map) {}

  bool full() const { return memory_ > kMostMemory; }

  // A line is START SIZE NAME.
  void add(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto start = take_hex(line);
    const auto size = take_hex(line);
    if (!start || !size || *size == 0 || *size > UINT64_MAX - *start || line.empty()) return;

    auto& functions = map_.functions;
    auto old = functions.lower_bound(*start);
    if (old != functions.begin()) {
      const auto before = std::prev(old);
      if (before->first + before->second.size > *start) old = before;
    }
    while (old != functions.end() && old->first < *start + *size) {
      memory_ -= kOverhead + old->second.name.size();
      old = functions.erase(old);
    }
    memory_ += kOverhead + line.size();
    functions.emplace_hint(old, *start, PerfMap::Function{*size, std::string(line)});
  }

 private:
  static constexpr size_t kOverhead = 144;  // of a function, here and in the symbol table

  PerfMap& map_;
  size_t memory_ = 0;
};

}  // namespace

PerfMap PerfMap::read(const std::string& path) {
  PerfMap map;
  const RegularFile file(path);
  if (!file) return map;

  PerfMapParser parser(map);
  std::vector<char> block(kLongestLine);
  std::string line;
  for (ssize_t size = 0; (size = ::read(file.fd(), block.data(), block.size())) > 0;) {
    for (const char c : std::string_view(block.data(), size)) {
      if (c != '\n' && c != '\0') {
        if (line.size() < kLongestLine) line += c;
        continue;
      }
      if (c == '\0' && map.trouble.empty())
        map.trouble = "it has holes, where names may be missing";
      if (!line.empty()) parser.add(line);
      line.clear();
    }
    if (parser.full()) {
      // What is left may replace any of the names so far.
      return {{},
              fmt::format("it was not used, since its names take more than the limit of {} MiB",
                          kMostMemory >> 20)};
    }
    // A file that was truncated under its writer has a hole, which may be huge.
    if (block[size - 1] == '\0' && lseek(file.fd(), lseek(file.fd(), 0, SEEK_CUR), SEEK_DATA) < 0)
      break;
  }
  parser.add(line);
  return map;
}

}  // namespace perfregs::detail
