// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reaches the files of a recorded process that is still running, through /proc. The process may be
// in a container, and its files may have been deleted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "perfregs/side_band.h"

namespace perfregs::detail {

// The directory that the process has as "/".
std::string root_of_process(int32_t pid);

// Paths that may lead to the file of a mapping, best first. Another process may have the pid by
// now, so each file must still be checked.
std::vector<std::string> live_paths(const Mmap& mapping);

// Where a process in a PID namespace of its own writes its perf map; empty for any other.
std::string contained_perf_map(int32_t pid);

// Without the " (deleted)" that the kernel adds to the path of a file that has none any more.
std::string_view undeleted(std::string_view path);

}  // namespace perfregs::detail
