// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The binaries of a recording: one for each file, however many processes map it.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "perfregs/symbols.h"
#include "symbols/binary.h"
#include "symbols/finder.h"

namespace perfregs::detail {

class BinarySet {
 public:
  static constexpr int32_t kKernelPid = -1;

  BinarySet(const Recording& recording, const SymbolOptions& options);

  // The mapping must outlive this.
  Binary* of(const Mmap& mmap, uint64_t moment);
  Binary* of(const KernelSymbol& symbol);

  Binary* kernel() const { return kernel_; }
  std::vector<BinaryProblem> problems() const;

 private:
  // What tells one file from another: its path, and its build id or else its inode.
  using Key = std::tuple<std::string, std::string_view, FileId>;
  struct Namesakes {
    std::set<FileId> files;
    bool several = false;
  };

  Binary* of_kernel(const Mmap& mmap);
  Binary* of_vdso(const Mmap& mmap);
  Binary* of_file(const Mmap& mmap, uint64_t moment);
  bool is_generated(const Mmap& mmap);
  std::string_view listed_id(std::string_view path) const;
  Binary* add(Binary::Kind kind, const Key& key, Identity identity);

  Finder finder_;
  std::deque<Binary> binaries_;
  std::map<std::pair<Binary::Kind, Key>, Binary*> by_key_;
  Binary* kernel_ = nullptr;
  // From the build-id table; empty for a path that it gives several ids.
  std::unordered_map<std::string_view, std::string_view> build_ids_;
  std::unordered_map<std::string_view, Namesakes> by_path_;
  std::map<std::pair<int32_t, uint64_t>, bool> memfd_is_elf_;  // by process and inode
};

}  // namespace perfregs::detail
