// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/mappings.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <climits>

#include "symbols/vdso.h"

namespace perfregs::detail::recorder {
namespace {

std::optional<Mapping> parse_executable_mapping(std::string_view line) {
  Mapping mapping;
  mapping.start = take_number(line, 16);
  mapping.end = take_number(line, 16);
  const std::string_view access = take_word(line);
  if (access.size() != 4 || access[2] != 'x') return std::nullopt;
  mapping.protection =
      PROT_EXEC | (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0);
  mapping.flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
  mapping.offset = take_number(line, 16);
  mapping.device_major = take_number(line, 16);
  mapping.device_minor = take_number(line, 16);
  std::string_view inode = take_word(line);
  mapping.inode = take_number(inode);
  mapping.path =
      line.empty() || line.starts_with("[anon") ? "//anon" : line.substr(0, PATH_MAX - 1);
  return mapping;
}

bool is_another_file(pid_t tid, const Mapping& mapping) {
  std::array<char, PATH_MAX> buffer;
  const std::string link =
      fmt::format("/proc/{}/map_files/{:x}-{:x}", tid, mapping.start, mapping.end);
  const ssize_t size = readlink(link.c_str(), buffer.data(), buffer.size());
  if (size < 0) return errno == ENOENT;
  return !std::string_view(buffer.data(), size).starts_with(mapping.path);
}

std::string_view vdso_build_id(const Mapping& mapping) {
  static const std::unique_ptr<ElfFile> kOwn = running_vdso(true);
  // 32-bit processes have another.
  const bool same = kOwn != nullptr && mapping.path == "[vdso]" && mapping.start > UINT32_MAX;
  return same ? kOwn->build_id() : std::string_view();
}

}  // namespace

size_t Mappings::index_of(uint64_t address) const {
  const auto entry = std::partition_point(entries_.begin(), entries_.end(),
                                          [&](const Entry& e) { return e.mapping.end <= address; });
  const bool inside = entry != entries_.end() && entry->mapping.start <= address;
  return inside ? entry - entries_.begin() : entries_.size();
}

bool Mappings::explain(pid_t tid, uint64_t ip, Memory& memory) {
  const size_t index = index_of(ip);
  if (index == entries_.size()) return false;
  Entry& entry = entries_[index];
  if (entry.file == nullptr || entry.patched) return true;

  constexpr uint64_t kTrustedFor = 30 * kMillisecond;
  if (const uint64_t time = now(); time - entry.checked_at > kTrustedFor) {
    entry.checked_at = time;
    if (is_another_file(tid, entry.mapping)) return false;
  }
  // This is cheap enough for every sample, and a library that is rebuilt keeps its path.
  std::array<std::byte, 256> in_memory;
  std::array<std::byte, 256> in_file{};
  const uint64_t start = ip - ip % in_memory.size();
  const auto offset = static_cast<off_t>(start - entry.mapping.start + entry.mapping.offset);
  if (memory.read(start, in_memory).empty() ||
      pread(entry.file->fd.get(), in_file.data(), in_file.size(), offset) < 0 ||
      in_memory == in_file) {
    return true;
  }
  // If the scan finds the same mapping again, its code was patched, and that is no news next time.
  entry.patched = true;
  return false;
}

void Mappings::note_sample(uint64_t ip) {
  const size_t index = index_of(ip);
  if (index < entries_.size() && entries_[index].file) entries_[index].file->sampled = true;
}

bool Mappings::scan_is_due(uint64_t time, uint64_t virtual_bytes) const {
  return time >= affordable_at_ &&
         (virtual_bytes != virtual_bytes_ || time - scanned_at_ > kSecond);
}

bool Mappings::scan(TaskId task, uint64_t time, uint64_t virtual_bytes, MappedFiles& files,
                    Records& records) {
  constexpr uint64_t kTimeToScanTime = 500;
  const uint64_t started = now(CLOCK_THREAD_CPUTIME_ID);
  const std::string maps = read_text(proc_path(task.tid, "maps"));
  scanned_at_ = time;
  affordable_at_ = time + (now(CLOCK_THREAD_CPUTIME_ID) - started) * kTimeToScanTime;
  virtual_bytes_ = virtual_bytes;
  if (maps.empty()) return false;

  bool any_new = false;
  std::vector<Entry> entries;
  for (std::string_view rest = maps; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    std::optional<Mapping> mapping = parse_executable_mapping(line);
    if (!mapping) continue;
    if (const size_t old = index_of(mapping->start); old < entries_.size()) {
      // A file that is rebuilt while the program runs is still the one that we recorded.
      if (mapping->path == entries_[old].mapping.path + " (deleted)") {
        mapping->path = entries_[old].mapping.path;
      }
      if (entries_[old].mapping == *mapping) {
        entries.push_back(entries_[old]);
        continue;
      }
    }
    const std::shared_ptr<MappedFile> file = files.find(task.tid, *mapping);
    records.mapping(task, time - 1, *mapping, file ? file->build_id : vdso_build_id(*mapping));
    entries.push_back({std::move(*mapping), file, time});
    any_new = true;
  }
  entries_ = std::move(entries);
  return any_new;
}

}  // namespace perfregs::detail::recorder
