// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The vDSOs of the running kernel.
#pragma once

#include <memory>

#include "symbols/elf_file.h"

namespace perfregs::detail {

// Null if the kernel has none of this kind, or does not hand it out.
std::unique_ptr<ElfFile> running_vdso(bool is_64_bit);

}  // namespace perfregs::detail
