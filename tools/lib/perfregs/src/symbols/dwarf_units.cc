// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/dwarf_units.h"

#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "symbols/die.h"
#include "symbols/elf_file.h"

namespace perfregs::detail {
namespace {

bool may_hold_functions(int tag) {
  switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
      return true;
    default:
      return false;
  }
}

// libdw opens whatever a skeleton names, which for a FIFO would block and for a device may act.
bool is_safe_to_open(const std::filesystem::path& path) {
  std::error_code absent;
  return !std::filesystem::is_other(path, absent);
}

}  // namespace

DwarfUnits::DwarfUnits(const ElfFile& file, const DwarfFile& dwarf, Warn warn)
    : file_(file), dwarf_(dwarf), warn_(std::move(warn)), line_programs_(dwarf.line_programs()) {}

DwarfUnits::Unit* DwarfUnits::at(uint64_t address) {
  if (dwarf_.get() == nullptr) return nullptr;
  auto die = listed_unit_at(address);
  // Clang lists nothing in .debug_aranges.
  if (!die) die = any_unit_at(address);
  return die ? &units_.try_emplace(die->addr, *this, *die).first->second : nullptr;
}

void DwarfUnits::add_ranges(Dwarf_Die die, RangeMap<Dwarf_Die>& map) const {
  Dwarf_Addr base = 0;
  AddressRange range;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0;) {
    if (file_.is_code(range.start)) map.add(range, die);
  }
}

std::optional<Dwarf_Die> DwarfUnits::listed_unit_at(uint64_t address) {
  if (!listed_) {
    listed_.emplace();
    Dwarf_Aranges* list = nullptr;
    size_t count = 0;
    if (dwarf_getaranges(dwarf_.get(), &list, &count) != 0) count = 0;
    std::vector<std::pair<Dwarf_Off, AddressRange>> ranges;
    for (size_t n = 0; n < count; ++n) {
      Dwarf_Addr start = 0;
      Dwarf_Word size = 0;
      Dwarf_Off unit = 0;
      dwarf_getarangeinfo(dwarf_onearange(list, n), &start, &size, &unit);
      if (file_.is_code(start)) ranges.push_back({unit, {start, start + size}});
    }
    // Every unit with a copy of an inline function may claim it. The linker kept the first.
    std::ranges::sort(ranges, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [unit, range] : ranges) listed_->add(range, unit);
    listed_->index();
  }
  const Dwarf_Off* offset = listed_->find(address);
  Dwarf_Die unit;
  if (offset == nullptr || dwarf_offdie(dwarf_.get(), *offset, &unit) == nullptr) return {};
  return unit;
}

std::optional<Dwarf_Die> DwarfUnits::any_unit_at(uint64_t address) {
  if (!all_) {
    all_.emplace();
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
      if (die.cu != nullptr) add_ranges(die, *all_);
    }
    all_->index();
  }
  const Dwarf_Die* unit = all_->find(address);
  return unit != nullptr ? std::optional(*unit) : std::nullopt;
}

std::optional<Dwarf_Die> DwarfUnits::full_unit(Dwarf_Die unit) {
  namespace fs = std::filesystem;
  uint8_t type = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton) return unit;

  const char* name = string_of(unit, DW_AT_dwo_name);
  if (name == nullptr) name = string_of(unit, DW_AT_GNU_dwo_name);
  if (name == nullptr || file_.path().empty()) return std::nullopt;
  std::error_code error;
  const fs::path home = fs::canonical(file_.path(), error);
  const char* built_in = string_of(unit, DW_AT_comp_dir);
  const fs::path object = home.parent_path() / (built_in != nullptr ? built_in : "") / name;
  const std::string package = home.string() + ".dwp";

  Dwarf_Die split{};
  if (is_safe_to_open(object) && is_safe_to_open(home.parent_path() / name) &&
      is_safe_to_open(package)) {
    dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  }
  if (split.cu != nullptr) return split;

  if (std::exchange(missed_split_unit_, true)) return std::nullopt;
  const char* version = dwfl_version(nullptr);
  std::string cause;
  if (fs::exists(package, error) && strverscmp(version, "0.191") < 0) {
    cause = fmt::format("{} needs elfutils 0.191 or later, and this is {}", package, version);
  } else if (fs::exists(object, error)) {
    cause = fmt::format("{} is from another build, or elfutils {} cannot read it", object.string(),
                        version);
  } else {
    cause = fmt::format("neither {} nor a matching {} was found", object.string(), package);
  }
  warn_("its split DWARF was not read, so parameters and inlined functions have no names: " +
        cause);
  return std::nullopt;
}

const LineTable::Row* DwarfUnits::Unit::row_at(uint64_t address) {
  if (!lines_) {
    const std::span<const uint8_t> all = owner_.line_programs_;
    const uint64_t offset = number_of(die_, DW_AT_stmt_list).value_or(all.size());
    lines_.emplace(all.subspan(std::min<uint64_t>(offset, all.size())), owner_.file_);
  }
  return lines_->find(address);
}

std::string DwarfUnits::Unit::file_name(uint64_t number) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&die_, &files, nullptr) != 0) return {};
  const char* name = dwarf_filesrc(files, number, nullptr, nullptr);
  if (name == nullptr) return {};
  // libdw leaves a directory such as "../src" relative to that of the compilation. If that one is
  // relative too, the name may already start with it.
  const char* built_in = string_of(die_, DW_AT_comp_dir);
  if (built_in == nullptr || built_in[0] != '/') return name;
  return std::filesystem::path(built_in) / name;
}

std::optional<Dwarf_Die> DwarfUnits::Unit::function_at(uint64_t address) {
  if (!functions_) {
    functions_.emplace();
    if (const auto unit = owner_.full_unit(die_)) add_functions(*unit, 0);
    functions_->index();
  }
  const Dwarf_Die* function = functions_->find(address);
  return function != nullptr ? std::optional(*function) : std::nullopt;
}

void DwarfUnits::Unit::add_functions(Dwarf_Die scope, unsigned depth) {
  if (depth == kDeepestDie || !functions_) return;
  for (Dwarf_Die child : children(scope)) {
    const int tag = dwarf_tag(&child);
    if (!may_hold_functions(tag)) continue;
    if (tag == DW_TAG_subprogram) {
      if (dwarf_hasattr(&child, DW_AT_declaration) != 0) continue;
      owner_.add_ranges(child, *functions_);
    }
    add_functions(child, depth + 1);
  }
}

}  // namespace perfregs::detail
