// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/proc.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace perfregs::detail::recorder {
namespace {

void skip_blanks(std::string_view& text) {
  while (!text.empty() && (text[0] == ' ' || text[0] == '\t')) text.remove_prefix(1);
}

}  // namespace

std::string proc_path(pid_t tid, std::string_view name) {
  const std::string id = std::to_string(tid);
  return ("/proc/" + id + "/task/" + id + "/").append(name);
}

std::string read_text(const std::string& path) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = read(fd.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

std::vector<int> numbered_entries(const std::string& path) {
  std::vector<int> numbers;
  if (DIR* const directory = opendir(path.c_str())) {
    while (const dirent* const entry = readdir(directory)) {
      std::string_view name = entry->d_name;
      if (name[0] != '.') numbers.push_back(static_cast<int>(take_number(name)));
    }
    closedir(directory);
  }
  return numbers;
}

std::string_view take_word(std::string_view& text) {
  skip_blanks(text);
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size());
  skip_blanks(text);
  return word;
}

uint64_t take_number(std::string_view& text, int base) {
  skip_blanks(text);
  uint64_t number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number, base).ptr;
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return number;
}

std::string_view ProcFile::read(std::span<char> buffer, uint64_t offset) {
  static const long kLastKept = sysconf(_SC_OPEN_MAX) / 2;
  if (!fd_) fd_ = Fd(open(proc_path(tid_, name_).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t count = pread(fd_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
  if (fd_.get() > kLastKept) fd_ = Fd();
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

TaskStat TaskStat::parse(std::string_view text) {
  // The fields, as proc(5) numbers them.
  enum { kState = 3, kUserTime = 14, kSystemTime, kVirtualBytes = 23, kIgnored = 33, kCpu = 39 };
  static const uint64_t kClockTick = kSecond / sysconf(_SC_CLK_TCK);

  TaskStat stat;
  const size_t name_start = text.find('(') + 1;
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return stat;
  stat.name = text.substr(name_start, name_end - name_start);
  text.remove_prefix(name_end + 2);
  for (int field = kState; field <= kCpu && !text.empty(); ++field) {
    std::string_view word = take_word(text);
    if (field == kState) stat.state = word[0];
    if (field == kUserTime || field == kSystemTime) stat.cpu_time += take_number(word) * kClockTick;
    if (field == kVirtualBytes) stat.virtual_bytes = take_number(word);
    if (field == kIgnored) stat.ignored_signals = take_number(word);
    if (field == kCpu) stat.cpu = take_number(word);
  }
  return stat;
}

uint64_t TaskStatus::number(std::string_view key, int base) const {
  const std::string label = std::string("\n").append(key) + ":";
  const size_t at = text_.find(label);
  if (at == std::string::npos) return 0;
  std::string_view rest = std::string_view(text_).substr(at + label.size());
  return take_number(rest, base);
}

}  // namespace perfregs::detail::recorder
