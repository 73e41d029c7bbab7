// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A function's parameters, and the registers that are proven to hold them.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>

#include "symbols/debug_info.h"

namespace perfregs::detail {

// `code` is the file with the function's instructions.
Signature signature_of(Dwarf_Die function, uint64_t address, const ElfFile& code);

}  // namespace perfregs::detail
