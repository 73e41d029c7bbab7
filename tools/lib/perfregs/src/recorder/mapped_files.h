// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The binaries that the traced processes have mapped.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "recorder/records.h"

namespace perfregs::detail::recorder {

struct MappedFile {
  Fd fd;
  std::string path;
  std::string build_id;
  bool sampled = false;
};

class MappedFiles {
 public:
  // `cache` is perf's build-id cache, or empty.
  explicit MappedFiles(std::string cache) : cache_(std::move(cache)) {}

  // Null if it is no ELF file, or cannot be read.
  std::shared_ptr<MappedFile> find(pid_t tid, const Mapping& mapping);
  // Puts those that were sampled and that belong to the user into the cache, so that a recording
  // can still be read after its program has been rebuilt. Then forgets those not in use.
  void put_away();

 private:
  static constexpr size_t kSpareFiles = 256;

  std::string cache_;
  size_t next_clearing_ = kSpareFiles;
  // By device, inode and the time of the last change.
  std::map<std::tuple<uint64_t, uint64_t, int64_t, int64_t>, std::shared_ptr<MappedFile>> files_;
};

}  // namespace perfregs::detail::recorder
