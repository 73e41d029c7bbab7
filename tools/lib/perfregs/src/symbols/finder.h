// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the files of a recording where perf would, and checks that they are the recorded ones.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/symbols.h"
#include "symbols/elf_file.h"
#include "symbols/identity.h"

namespace perfregs::detail {

struct FoundFile {
  std::unique_ptr<ElfFile> file;
  std::optional<BinaryProblem> problem;
};

class Finder {
 public:
  Finder(const Metadata& metadata, SymbolOptions options);

  FoundFile binary(const Identity& identity) const;
  FoundFile vdso(const Identity& identity) const;
  FoundFile vmlinux(const Identity& identity) const;
  // The separate file with the symbols and DWARF of `binary`, or null.
  std::unique_ptr<ElfFile> debug_file(const Identity& identity, const ElfFile& binary) const;
  // The file into which dwz moved part of the DWARF of `debug_file`, or null.
  std::unique_ptr<ElfFile> shared_debug_file(const Identity& identity, const ElfFile& debug_file,
                                             const std::string& link,
                                             const std::string& build_id) const;
  // Whether the mapping is of an ELF file that its process still holds.
  bool is_live_elf(const Mmap& mapping) const;

  // Paths to try, best first.
  std::vector<std::string> kallsyms(const Identity& identity) const;
  std::string perf_map(const Identity& identity) const;

  // Whether the user named a kernel, which then goes before any that is found.
  bool vmlinux_given() const { return !options_.vmlinux.empty() && options_.kallsyms.empty(); }

  // Tells the user what could not be read of a file that is used all the same.
  void warn(std::string_view path, std::string_view text) const;

 private:
  // Whether the recorded processes may be this machine's.
  bool may_be_live() const;
  // The directories that stand for the recorded machine's "/".
  std::vector<std::string> roots(const Identity& identity) const;
  std::vector<std::string> places_of(std::string_view path) const;
  FoundFile by_build_id(const Identity& identity) const;
  FoundFile by_inode(const Identity& identity) const;
  std::unique_ptr<ElfFile> from_process(const Identity& identity) const;
  bool was_replaced_while_recording(const Identity& identity, const ElfFile& file) const;
  std::vector<std::string> cached(std::string_view build_id, std::string_view name) const;
  bool is_newer(const ElfFile& file) const;
  bool is_running_kernel(const Identity& identity) const;
  std::optional<BinaryProblem> judge_without_build_id(const Identity& identity,
                                                      const ElfFile& file) const;

  const Metadata& metadata_;
  SymbolOptions options_;
  std::vector<std::string> caches_;
  bool same_host_ = false;  // the recording names this machine
  mutable std::mutex warn_mutex_;
};

}  // namespace perfregs::detail
