// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Where functions begin and end, from the unwind tables that even a stripped binary keeps.
#pragma once

#include <vector>

#include "symbols/elf_file.h"

namespace perfregs::detail {

// The code of each entry of .eh_frame, sorted by start.
std::vector<AddressRange> unwind_ranges(const ElfFile& file);

}  // namespace perfregs::detail
