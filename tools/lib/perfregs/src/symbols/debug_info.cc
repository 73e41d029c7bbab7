// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/debug_info.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "symbols/die.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_units.h"
#include "symbols/elf_file.h"
#include "symbols/function_names.h"
#include "symbols/parameters.h"
#include "symbols/symbol_table.h"

namespace perfregs::detail {
namespace {

// The child of `scope` that holds an address. A block that only groups declarations has no
// addresses itself, and is looked into.
std::optional<Dwarf_Die> inner_scope(Dwarf_Die scope, uint64_t address, unsigned depth) {
  for (Dwarf_Die child : children(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) continue;
    if (dwarf_haspc(&child, address) == 1) return child;
    if (tag == DW_TAG_lexical_block && depth < kDeepestDie &&
        dwarf_hasattr(&child, DW_AT_low_pc) == 0 && dwarf_hasattr(&child, DW_AT_ranges) == 0) {
      if (const auto inner = inner_scope(child, address, depth + 1)) return inner;
    }
  }
  return std::nullopt;
}

// The inlined calls that hold an address, innermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die function, uint64_t address) {
  std::vector<Dwarf_Die> calls;
  for (auto scope = inner_scope(function, address, 0); scope;
       scope = inner_scope(*scope, address, 0)) {
    if (dwarf_tag(&*scope) == DW_TAG_inlined_subroutine) calls.push_back(*scope);
  }
  std::ranges::reverse(calls);
  return calls;
}

// Whether a file comes with the system or the compiler, so that the user cannot change it.
bool is_library_source(const std::string& name) {
  // Clang reaches the C++ headers through /usr/bin/../lib/gcc.
  const std::string file = std::filesystem::path(name).lexically_normal();
  const auto has = [&](std::string_view part) { return file.find(part) != std::string::npos; };
  if (file.ends_with(".rs")) {
    constexpr std::array kRust = {"library/core/src/", "library/alloc/src/",     "library/std/src/",
                                  "library/stdarch/",  "library/portable-simd/", "/rust/deps/"};
    return file.starts_with("/rustc/") || std::ranges::any_of(kRust, has);
  }
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.ends_with("intrin.h") || has("/include/c++/");
}

SourceLine own_line(DwarfUnits::Unit& unit, uint64_t address) {
  const LineTable::Row* row = unit.row_at(address);
  return row != nullptr ? SourceLine{unit.file_name(row->file), row->line} : SourceLine();
}

SourceLine call_line(DwarfUnits::Unit& unit, Dwarf_Die call) {
  const auto file = number_of(call, DW_AT_call_file);
  return {file ? unit.file_name(*file) : "",
          static_cast<unsigned>(number_of(call, DW_AT_call_line).value_or(0))};
}

}  // namespace

struct DebugInfo::State {
  State(const ElfFile& file, const DebugContext& context)
      : code(context.code != nullptr ? *context.code : file),
        symbols(context.symbols),
        dwarf(file),
        units(file, dwarf, context.warn) {
    if (!dwarf.trouble().empty())
      context.warn("its DWARF cannot be read in full: " + dwarf.trouble());
    if (dwarf.get() != nullptr) attach_shared(context);
  }

  void attach_shared(const DebugContext& context) {
    const char* link = nullptr;
    const void* id = nullptr;
    const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf.get(), &link, &id);
    if (size <= 0) return;
    const std::string build_id =
        to_hex({static_cast<const uint8_t*>(id), static_cast<size_t>(size)});
    if (const auto file = context.find_shared ? context.find_shared(link, build_id) : nullptr) {
      shared = std::make_unique<DwarfFile>(*file);
    }
    if (!shared || shared->get() == nullptr) {
      context.warn(fmt::format("part of its DWARF is in {} (build id {}), which {}", link, build_id,
                               shared ? "cannot be read" : "was not found"));
      // Left alone, libdw would take any file of that name, whatever its build id.
      shared = DwarfFile::blank();
    }
    dwarf_setalt(dwarf.get(), shared->get());
  }

  const ElfFile& code;
  const SymbolTable* symbols;
  std::unique_ptr<DwarfFile> shared;
  DwarfFile dwarf;
  DwarfUnits units;
  FunctionNames names;
};

DebugInfo::DebugInfo(const ElfFile& file, const DebugContext& context)
    : state_(std::make_unique<State>(file, context)) {}

DebugInfo::~DebugInfo() = default;

SourceLine DebugInfo::line_at(uint64_t address) {
  DwarfUnits::Unit* unit = state_->units.at(address);
  if (unit == nullptr) return {};
  SourceLine own = own_line(*unit, address);
  const auto function = is_library_source(own.file) ? unit->function_at(address) : std::nullopt;
  if (!function) return own;
  for (const Dwarf_Die& call : inlined_calls(*function, address)) {
    SourceLine line = call_line(*unit, call);
    if (!line.file.empty() && !is_library_source(line.file)) return line;
  }
  return own;
}

std::vector<InlineFrame> DebugInfo::frames_at(uint64_t address) {
  DwarfUnits::Unit* unit = state_->units.at(address);
  if (unit == nullptr) return {};
  std::vector<InlineFrame> frames = {{"", own_line(*unit, address)}};
  if (const auto function = unit->function_at(address)) {
    for (const Dwarf_Die& call : inlined_calls(*function, address)) {
      frames.back().function = state_->names.of(call);
      frames.push_back({"", call_line(*unit, call)});
    }
    frames.back().function = state_->names.of(*function);
  } else if (frames.back().source.file.empty()) {
    return {};
  }

  const SymbolTable* symbols = frames.back().function.empty() ? state_->symbols : nullptr;
  if (const FunctionSymbol* symbol = symbols != nullptr ? symbols->find(address) : nullptr) {
    frames.back().function = symbols->name(*symbol);
  }
  return frames;
}

std::optional<Signature> DebugInfo::signature_at(uint64_t address) {
  DwarfUnits::Unit* unit = state_->units.at(address);
  auto function = unit != nullptr ? unit->function_at(address) : std::nullopt;
  Dwarf_Die home;
  // For assembly there are lines and functions, but no parameters.
  if (!function ||
      dwarf_srclang(dwarf_diecu(&*function, &home, nullptr, nullptr)) == DW_LANG_Mips_Assembler) {
    return std::nullopt;
  }
  return signature_of(*function, address, state_->code);
}

}  // namespace perfregs::detail
