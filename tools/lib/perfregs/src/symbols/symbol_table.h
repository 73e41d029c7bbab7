// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The functions of one binary, by address.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/perf_map.h"

namespace perfregs::detail {

class ElfFile;

struct FunctionSymbol {
  enum class Binding : uint8_t { kGlobal, kLocal, kWeak };

  uint64_t start = 0;
  uint64_t size = 0;
  std::string_view raw_name;  // empty for a function that only the unwind tables know
  Binding binding = Binding::kGlobal;
  bool is_plt = false;
  // How many entries earlier in its table the symbol is that it starts inside; 0 if none.
  uint32_t enclosed_by = 0;
};

// Filled by one thread, and then read by any.
class SymbolTable {
 public:
  // The file must outlive the table. False if it has no such section.
  bool add_elf_symbols(const ElfFile& file, std::string_view section_name);
  // The file whose PLT and unwind tables give the functions that have no symbol, or no size.
  void set_code(const ElfFile& file) { code_ = &file; }
  // False if the file cannot be read or hides its addresses.
  bool add_kallsyms(const std::string& path);
  void add_perf_map(PerfMap map);
  // The name must outlive the table.
  void add(const FunctionSymbol& symbol) { symbols_.push_back(symbol); }

  // Before index(), which keeps only one name for an address.
  std::optional<uint64_t> address_of(std::string_view raw_name) const;
  // After the last symbol was added.
  void index();

  const FunctionSymbol* find(uint64_t address) const;
  // As perf shows it, or "sub_" and the address if it has no name. Lives as long as the table.
  std::string_view name(const FunctionSymbol& symbol) const;

 private:
  void name_stubs() const;
  void infer_functions() const;

  const ElfFile* code_ = nullptr;
  std::vector<FunctionSymbol> symbols_;
  // The symbols of an ELF file that have no size, each reaching to the end of its section.
  std::vector<FunctionSymbol> labels_;
  // What labels and unwind tables say of the code that `symbols_` leave out. Made on demand.
  mutable std::once_flag inferred_once_;
  mutable std::vector<FunctionSymbol> inferred_;
  mutable std::once_flag stubs_once_;
  mutable std::vector<FunctionSymbol> stubs_;
  // The addresses of the resolvers of indirect functions, and the names of those functions.
  std::vector<FunctionSymbol> indirect_;
  // These hold names.
  std::string kallsyms_;
  PerfMap perf_map_;
  mutable std::mutex names_mutex_;
  mutable std::unordered_map<const FunctionSymbol*, std::string> names_;
};

}  // namespace perfregs::detail
