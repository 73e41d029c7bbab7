// SPDX-License-Identifier: GPL-2.0
#include "report/source_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>

namespace perfregs::cli {

SourceFiles::SourceFiles(std::string symfs, std::string directory)
    : symfs_(std::move(symfs)), directory_(std::move(directory)) {}

std::optional<std::string> SourceFiles::line(const std::string& path, unsigned number) {
  constexpr size_t kTabWidth = 8;
  if (path.empty() || number == 0) return std::nullopt;
  const File& source = file(path);
  if (number > source.line_starts.size()) return std::nullopt;

  std::string text;
  for (const char c : std::string_view(source.text).substr(source.line_starts[number - 1])) {
    if (c == '\n') break;
    const bool within_character = (c & 0xc0) == 0x80 && text.size() < kMaxLineBytes + 3;
    if (text.size() >= kMaxLineBytes && !within_character) return text + "...";
    if (c == '\t') {
      text.append(kTabWidth - text.size() % kTabWidth, ' ');
    } else if (c != '\r') {
      text += c;
    }
  }
  return text;
}

bool SourceFiles::is_newer_than(const std::string& path, int64_t time) {
  return !path.empty() && time != 0 && file(path).modified > time;
}

const SourceFiles::File& SourceFiles::file(const std::string& path) {
  const auto [entry, added] = files_.try_emplace(path);
  File& found = entry->second;
  if (!added) return found;

  // Made absolute first, so that ".." cannot lead out of the directories that were given.
  const std::string rooted = (std::filesystem::path("/") / path).lexically_normal();
  for (size_t slash = 0; !directory_.empty() && slash != std::string::npos;
       slash = rooted.find('/', slash + 1)) {
    if (load(directory_ + rooted.substr(slash), found)) return found;
  }
  load(symfs_.empty() ? path : symfs_ + rooted, found);
  return found;
}

bool SourceFiles::load(const std::string& path, File& file) {
  // Merely opening a device can have effects, so the kind of file is checked first. The files in
  // /proc have a size of 0.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
    return false;
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size > std::min(kMaxFileBytes, kMaxTotalBytes - bytes_read_)) return false;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return false;
  std::string text(size, '\0');
  const bool whole = read(fd, text.data(), size) == status.st_size;
  close(fd);
  bytes_read_ += size;
  if (!whole || text.find('\0') != std::string::npos) return false;

  for (size_t start = 0; start < size; start = std::min(text.find('\n', start), size) + 1) {
    file.line_starts.push_back(start);
  }
  file.text = std::move(text);
  file.modified = std::min<int64_t>(status.st_mtim.tv_sec, INT32_MAX * 4LL) * 1'000'000'000 +
                  status.st_mtim.tv_nsec;
  return true;
}

}  // namespace perfregs::cli
