// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// MiniDebugInfo: the local symbols that Fedora and Android leave in a stripped binary, as an ELF
// file that is packed with xz into the section .gnu_debugdata.
#pragma once

#include <memory>

#include "symbols/elf_file.h"

namespace perfregs::detail {

// Null if there is none, or it cannot be read.
std::unique_ptr<ElfFile> mini_debug_info(const ElfFile& binary);

}  // namespace perfregs::detail
