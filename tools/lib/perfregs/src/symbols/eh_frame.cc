// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace perfregs::detail {
namespace {

constexpr uint8_t kFormatBits = 0x0f;

// The size of a pointer in a DW_EH_PE_* encoding; 0 for those that no compiler uses for code.
size_t size_of(uint8_t encoding, const ElfFile& file) {
  switch (encoding & kFormatBits & ~DW_EH_PE_signed) {
    case DW_EH_PE_absptr:
      return file.is_64_bit() ? 8 : 4;
    case DW_EH_PE_udata2:
      return 2;
    case DW_EH_PE_udata4:
      return 4;
    case DW_EH_PE_udata8:
      return 8;
    default:
      return 0;
  }
}

// How the entries that share `cie` write their addresses. Each letter of the augmentation string
// owns some bytes of the augmentation data, and those of 'R' hold the answer.
uint8_t address_encoding(const Dwarf_CIE& cie, const ElfFile& file) {
  if (cie.augmentation[0] != 'z' || cie.augmentation_data == nullptr) return DW_EH_PE_absptr;
  size_t at = 0;
  for (const char letter : std::string_view(cie.augmentation + 1)) {
    if (at >= cie.augmentation_data_size) break;
    if (letter == 'R') return cie.augmentation_data[at];
    if (letter == 'P') at += 1 + size_of(cie.augmentation_data[at], file);
    if (letter == 'L') ++at;
  }
  return DW_EH_PE_absptr;
}

}  // namespace

std::vector<AddressRange> unwind_ranges(const ElfFile& file) {
  std::vector<AddressRange> ranges;
  Elf_Scn* section = file.section(".eh_frame");
  Elf_Data* data = elf_rawdata(section, nullptr);
  GElf_Shdr header;
  if (data == nullptr || data->d_buf == nullptr || gelf_getshdr(section, &header) == nullptr) {
    return ranges;
  }

  std::unordered_map<Dwarf_Off, uint8_t> encodings;  // by CIE
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0, next = 0;
       dwarf_next_cfi(file.header().e_ident, data, true, at, &next, &entry) == 0; at = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[at] = address_encoding(entry.cie, file);
      continue;
    }
    const auto known = encodings.find(entry.fde.CIE_pointer);
    if (known == encodings.end()) continue;
    const uint8_t encoding = known->second;
    const size_t size = size_of(encoding, file);
    if (size == 0 || entry.fde.end - entry.fde.start < static_cast<ptrdiff_t>(2 * size)) continue;

    uint64_t start = file.number({entry.fde.start, size});
    if ((encoding & DW_EH_PE_signed) != 0) {
      const uint64_t sign = uint64_t{1} << (8 * size - 1);
      start = (start ^ sign) - sign;
    }
    if ((encoding & ~kFormatBits) == DW_EH_PE_pcrel) {
      start += header.sh_addr + (entry.fde.start - static_cast<const uint8_t*>(data->d_buf));
    }
    if (!file.is_64_bit()) start = static_cast<uint32_t>(start);
    const uint64_t length = file.number({entry.fde.start + size, size});
    if (length != 0 && length <= file.code_at(start).size()) {
      ranges.push_back({start, start + length});
    }
  }
  // The entries are in a few long runs, which a merge sort is quick with.
  std::ranges::stable_sort(ranges, {}, &AddressRange::start);
  return ranges;
}

}  // namespace perfregs::detail
