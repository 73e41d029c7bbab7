// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/live_process.h"

#include <fmt/core.h>

#include <filesystem>

#include "symbols/read_file.h"

namespace perfregs::detail {

std::string root_of_process(int32_t pid) { return fmt::format("/proc/{}/root", pid); }

std::string_view undeleted(std::string_view path) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  return path;
}

std::vector<std::string> live_paths(const Mmap& mapping) {
  namespace fs = std::filesystem;
  const std::string process = fmt::format("/proc/{}", mapping.pid);
  std::error_code error;
  if (!fs::exists(process, error)) return {};

  const std::string_view path = undeleted(mapping.path);
  std::vector<std::string> paths = {root_of_process(mapping.pid).append(path)};
  // Only the superuser may follow the links in map_files. The others are open to the same user.
  const auto add_if_named = [&](const fs::path& link) {
    std::error_code unreadable;
    if (undeleted(fs::read_symlink(link, unreadable).native()) == path) paths.push_back(link);
  };
  add_if_named(process + "/exe");
  for (const char* links : {"/fd", "/map_files"}) {
    for (fs::directory_iterator entry(process + links, error), end; entry != end;
         entry.increment(error)) {
      add_if_named(entry->path());
    }
  }
  return paths;
}

std::string contained_perf_map(int32_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  for (std::string_view text = status; !text.empty();) {
    // The pid in each namespace, outermost first.
    const std::string_view line = take_line(text);
    if (!line.starts_with("NSpid:") || line.find('\t') == line.rfind('\t')) continue;
    return fmt::format("{}/tmp/perf-{}.map", root_of_process(pid),
                       line.substr(line.rfind('\t') + 1));
  }
  return {};
}

}  // namespace perfregs::detail
