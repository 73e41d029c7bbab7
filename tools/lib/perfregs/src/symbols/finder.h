// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the files of a recording where perf would, and checks that they are the recorded ones.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/symbols.h"
#include "symbols/elf_file.h"

namespace perfregs {

// What the recording knows of a binary.
struct Identity {
  std::string path;
  std::string build_id;
  // From the first of its mappings.
  Mmap mapping;
};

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

  // Paths to try, best first.
  std::vector<std::string> kallsyms(const Identity& identity) const;
  std::string perf_map(const Identity& identity) const { return options_.symfs + identity.path; }

  // Whether the user named a kernel, which then goes before any that is found.
  bool vmlinux_given() const { return !options_.vmlinux.empty() && options_.kallsyms.empty(); }

 private:
  std::vector<std::string> cached(std::string_view build_id, std::string_view name) const;
  bool is_running_kernel(const Identity& identity) const;
  std::optional<BinaryProblem> judge_without_build_id(const Identity& identity,
                                                      const ElfFile& file) const;

  const Metadata& metadata_;
  SymbolOptions options_;
  std::vector<std::string> caches_;
};

}  // namespace perfregs
