// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The stubs through which x86 code calls the functions of other binaries.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"

namespace perfregs::detail {

struct PltStub {
  AddressRange code;
  std::string_view section;
  std::string_view target;  // the name of the function, if its relocation has one
  uint64_t resolver = 0;    // else, for an indirect function of this binary, the address
};

bool is_in_plt(const ElfFile& file, uint64_t address);
// Every entry of .plt, .plt.sec, .plt.got and .iplt.
std::vector<PltStub> plt_stubs(const ElfFile& file);

}  // namespace perfregs::detail
