// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What a recording knows of a binary, and how well a file matches that.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "perfregs/side_band.h"

namespace perfregs::detail {

class ElfFile;

// A file, as a mapping without a build id describes it.
struct FileId {
  uint64_t inode = 0;       // 0 if the mapping has none
  uint64_t generation = 0;  // 0 if unknown, as in the records that perf makes up for running tasks
  uint64_t device = 0;
  bool synthesized = false;

  static FileId of(const Mmap& mapping, bool synthesized);
  bool is_other_than(const FileId& other) const;
  // 0 if `file` is certainly another; otherwise higher the more of it agrees.
  unsigned likeness(const ElfFile& file) const;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
  auto operator<=>(const FileId&) const = default;
};

struct Identity {
  std::string path;
  std::string build_id;
  // From the first of its mappings.
  Mmap mapping;
  // The id is not the mapping's own, but what perf found at the path when the recording ended.
  bool id_is_from_table = false;
  // If the recording has several files at this path, all of them. Only an inode then tells which is
  // this one.
  const std::set<FileId>* namesakes = nullptr;
  FileId file_id = {};
  // Mappings by a few of its processes, which may still be running.
  std::vector<const Mmap*> users = {};
};

// perf keeps at most 20 bytes of an id, and used to pad shorter ones with zeros.
bool same_build(std::string_view recorded, std::string_view actual);
// Whether the mapping is one that the loader would make for this file, whatever the page size.
bool could_map(const ElfFile& file, const Mmap& mapping);

}  // namespace perfregs::detail
