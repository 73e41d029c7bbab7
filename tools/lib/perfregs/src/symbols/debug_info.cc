// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <libdeflate.h>

#include <algorithm>
#include <string_view>

#include "perfregs/recording.h"
#include "symbols/die.h"
#include "symbols/elf_file.h"
#include "symbols/parallel.h"

namespace perfregs {
namespace {

// The inlined calls that hold an address, outermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> calls;
  for (bool deeper = true; deeper;) {
    deeper = false;
    for (Dwarf_Die child : children(scope)) {
      if (dwarf_haspc(&child, address) != 1) continue;
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
      scope = child;
      deeper = true;
      break;
    }
  }
  return calls;
}

bool is_system_header(std::string_view file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.ends_with("intrin.h");
}

// Without typedefs and qualifiers; nothing for void.
std::optional<Dwarf_Die> type_of(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0) {
    return std::nullopt;
  }
  return type;
}

Parameter::Kind kind_of(Dwarf_Die& type) {
  switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return Parameter::Kind::kPointer;
    case DW_TAG_enumeration_type:
      return Parameter::Kind::kSigned;
    case DW_TAG_base_type:
      break;
    default:
      return Parameter::Kind::kOther;
  }
  if (dwarf_bytesize(&type) > 8) return Parameter::Kind::kOther;
  switch (number_of(type, DW_AT_encoding).value_or(0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return Parameter::Kind::kSigned;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
      return Parameter::Kind::kUnsigned;
    case DW_ATE_float:
      return Parameter::Kind::kFloat;
    default:
      return Parameter::Kind::kOther;
  }
}

std::optional<unsigned> register_at(Dwarf_Die& variable, uint64_t address) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operation = nullptr;
  size_t length = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&variable, DW_AT_location, &attribute), address, &operation,
                             &length, 1) != 1 ||
      length != 1) {
    return std::nullopt;
  }
  if (operation->atom == DW_OP_regx) return operation->number;
  if (operation->atom < DW_OP_reg0 || operation->atom > DW_OP_reg31) return std::nullopt;
  return operation->atom - DW_OP_reg0;
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& file) {
  inflate_sections(file);
  dwarf_ = dwarf_begin_elf(file.elf(), DWARF_C_READ, nullptr);
}

// Distributions compress their debug files. libdw would inflate them by itself, but with zlib and
// on one thread, which for libc alone takes as long as all the rest of a report.
void DebugInfo::inflate_sections(const ElfFile& file) {
  constexpr uint64_t kBestRatio = 1032;  // of the deflate format
  struct Section {
    Elf_Scn* section;
    Elf_Data* data;
    GElf_Chdr compression;
  };
  std::vector<Section> sections;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.elf(), section)) != nullptr;) {
    GElf_Chdr compression;
    if (gelf_getchdr(section, &compression) == nullptr) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (compression.ch_type == ELFCOMPRESS_ZLIB &&
        compression.ch_size / kBestRatio < data->d_size) {
      sections.push_back({section, data, compression});
    }
  }
  std::ranges::sort(sections, std::greater(),
                    [](const Section& s) { return s.compression.ch_size; });

  const size_t skip = gelf_fsize(file.elf(), ELF_T_CHDR, 1, EV_CURRENT);
  inflated_.resize(sections.size());
  in_parallel(sections.size(), default_threads(), [&](size_t n) {
    const auto& [section, data, compression] = sections[n];
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    auto bytes = std::make_unique_for_overwrite<char[]>(compression.ch_size);
    if (inflater && libdeflate_zlib_decompress(
                        inflater.get(), static_cast<char*>(data->d_buf) + skip, data->d_size - skip,
                        bytes.get(), compression.ch_size, nullptr) == LIBDEFLATE_SUCCESS) {
      inflated_[n] = std::move(bytes);
    }
  });

  for (size_t n = 0; n < sections.size(); ++n) {
    const auto& [section, data, compression] = sections[n];
    GElf_Shdr header;
    if (!inflated_[n] || gelf_getshdr(section, &header) == nullptr) continue;
    header.sh_flags &= ~SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    data->d_buf = inflated_[n].get();
    data->d_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;
  }
}

DebugInfo::~DebugInfo() { dwarf_end(dwarf_); }

std::optional<Dwarf_Die> DebugInfo::unit_at(uint64_t address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(dwarf_, address, &unit) != nullptr) return unit;
  // Clang writes no .debug_aranges.
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf_, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) return unit;
  }
  return std::nullopt;
}

std::optional<Dwarf_Die> DebugInfo::function_at(Dwarf_Die& unit, uint64_t address) {
  const auto [entry, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
  std::vector<Dwarf_Die>& functions = entry->second;
  if (is_new) {
    const auto collect = [](Dwarf_Die* function, void* into) -> int {
      static_cast<std::vector<Dwarf_Die>*>(into)->push_back(*function);
      return DWARF_CB_OK;
    };
    dwarf_getfuncs(&unit, collect, &functions, 0);
  }
  for (Dwarf_Die& function : functions) {
    if (dwarf_haspc(&function, address) == 1) return function;
  }
  return std::nullopt;
}

SourceLine DebugInfo::line_at(uint64_t address) {
  auto unit = unit_at(address);
  Dwarf_Line* row = unit ? dwarf_getsrc_die(&*unit, address) : nullptr;
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  int line = 0;
  if (file == nullptr || dwarf_lineno(row, &line) != 0) return {};
  SourceLine result{file, static_cast<unsigned>(line)};
  if (!is_system_header(result.file)) return result;

  const auto function = function_at(*unit, address);
  Dwarf_Files* files = nullptr;
  if (!function || dwarf_getsrcfiles(&*unit, &files, nullptr) != 0) return result;
  for (auto calls = inlined_calls(*function, address); !calls.empty(); calls.pop_back()) {
    const auto index = number_of(calls.back(), DW_AT_call_file);
    file = index ? dwarf_filesrc(files, *index, nullptr, nullptr) : nullptr;
    if (file == nullptr || is_system_header(file)) continue;
    return {file, static_cast<unsigned>(number_of(calls.back(), DW_AT_call_line).value_or(0))};
  }
  return result;
}

std::vector<InlineFrame> DebugInfo::frames_at(uint64_t address) {
  auto unit = unit_at(address);
  if (!unit) return {};
  SourceLine source;
  Dwarf_Line* row = dwarf_getsrc_die(&*unit, address);
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  if (int line = 0; file != nullptr && dwarf_lineno(row, &line) == 0) {
    source = {file, static_cast<unsigned>(line)};
  }
  const auto function = function_at(*unit, address);
  if (!function) return {};

  std::vector<InlineFrame> frames;
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&*unit, &files, nullptr);
  for (auto calls = inlined_calls(*function, address); !calls.empty(); calls.pop_back()) {
    frames.push_back({names_.of(calls.back()), source});
    const auto index = number_of(calls.back(), DW_AT_call_file);
    file = index ? dwarf_filesrc(files, *index, nullptr, nullptr) : nullptr;
    source = {file != nullptr ? file : "",
              static_cast<unsigned>(number_of(calls.back(), DW_AT_call_line).value_or(0))};
  }
  frames.push_back({names_.of(*function), source});
  return frames;
}

std::optional<Signature> DebugInfo::signature_at(uint64_t address) {
  auto unit = unit_at(address);
  auto function = unit ? function_at(*unit, address) : std::nullopt;
  if (!function) return std::nullopt;
  // For assembly there are lines and functions, but no parameters.
  if (dwarf_srclang(&*unit) == DW_LANG_Mips_Assembler) return std::nullopt;

  Signature signature;
  auto result = type_of(*function);
  signature.returns_aggregate = result && kind_of(*result) == Parameter::Kind::kOther;
  for (Dwarf_Die child : children(*function)) {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
    Parameter& parameter = signature.parameters.emplace_back();
    if (const char* name = dwarf_diename(&child)) parameter.name = name;
    if (auto type = type_of(child)) {
      parameter.kind = kind_of(*type);
      parameter.size = number_of(*type, DW_AT_byte_size).value_or(sizeof(uint64_t));
    }
    parameter.dwarf_register = register_at(child, address);
  }
  return signature;
}

}  // namespace perfregs
