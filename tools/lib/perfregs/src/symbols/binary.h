// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// One binary of the recorded machine, read when it is first needed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "symbols/debug_info.h"
#include "symbols/finder.h"
#include "symbols/symbol_table.h"

namespace perfregs::detail {

// A "position" in a binary is the same in every process that maps it: a file offset, or for the
// kernel and for generated code the sampled address. An "address" is the linker's, which symbols,
// DWARF and objdump use.
class Binary {
 public:
  enum class Kind { kFile, kVdso, kKernel, kModule, kKernelSymbol, kGenerated };

  // A module takes its symbols from `kernel`.
  Binary(Kind kind, Identity identity, const Finder& finder, Binary* kernel = nullptr);

  // Before it is first used: notes a process through which the file may be reached.
  void add_user(const Mmap& mapping);

  bool in_kernel() const {
    return kind_ == Kind::kKernel || kind_ == Kind::kModule || kind_ == Kind::kKernelSymbol;
  }
  // Whether its positions are file offsets.
  bool is_file() const { return kind_ == Kind::kFile; }
  bool is_vdso() const { return kind_ == Kind::kVdso; }
  // Code that a JIT compiler wrote to anonymous or memfd memory.
  bool generated() const { return kind_ == Kind::kGenerated; }
  const std::string& path() const { return identity_.path; }
  // As perf's dso column has it.
  std::string_view name() const;

  // In hex: the file's, or the recorded one if the file is not at hand. It may be empty.
  const std::string& build_id();
  // The position itself, if the file is not at hand.
  uint64_t address_of(uint64_t position);
  // The innermost function around an address. Those without a symbol come from the unwind tables.
  const FunctionSymbol* function_at(uint64_t address);
  std::string_view name_of(const FunctionSymbol& function);
  // The file with the code, or null.
  const ElfFile* file();
  // Null if there is none. Unlike the rest, for one thread at a time.
  DebugInfo* debug_info();

  // Nothing for a binary that was never needed.
  std::optional<BinaryProblem> problem() const { return loaded_ ? problem_ : std::nullopt; }

 private:
  void load();
  void load_file(FoundFile found);
  void load_kernel();
  void load_perf_map();

  Kind kind_;
  Identity identity_;
  const Finder& finder_;
  Binary* kernel_;

  std::once_flag load_once_;
  std::atomic<bool> loaded_ = false;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<ElfFile> mini_debug_info_;
  std::unique_ptr<DebugInfo> debug_info_;
  SymbolTable symbols_;
  uint64_t relocation_ = 0;  // from where the kernel ran to where its symbols have it
  std::optional<BinaryProblem> problem_;
};

}  // namespace perfregs::detail
