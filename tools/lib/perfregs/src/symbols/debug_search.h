// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The search for debug files that elfutils does: by name, and on debuginfod servers.
#pragma once

#include <memory>
#include <string>

#include "symbols/elf_file.h"

namespace perfregs::detail {

// The debug file of `binary`, taken to be at the absolute `path`: beside it, in .debug/ or under
// `debug_root`, by the name of its debug link or by its own. The file has the binary's build id or,
// if there is none, the checksum of the link.
std::unique_ptr<ElfFile> search_by_name(const ElfFile& binary, const std::string& path,
                                        const std::string& debug_root);

enum class Artifact { kExecutable, kDebugFile };

// From the servers in $DEBUGINFOD_URLS, or their cache. Null at once if that is not set.
std::unique_ptr<ElfFile> download(Artifact artifact, const std::string& build_id);

// Whether a file has more to say than a stripped binary.
bool has_debug_data(const ElfFile& file);

}  // namespace perfregs::detail
