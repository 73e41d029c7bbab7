// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <vector>

#include "command.h"
#include "perfregs/symbols.h"

namespace perfregs::cli {

// The options that say where binaries are, under perf's names.
inline void add_symbol_options(std::vector<Option>& options, SymbolOptions& symbols) {
  options.insert(
      options.end(),
      {{"--symfs", "DIR", "Look for binaries under this directory", &symbols.symfs},
       {"--buildid-dir", "DIR", "The build-id cache, if not ~/.debug", &symbols.build_id_cache},
       {"-k,--vmlinux", "FILE", "The recorded kernel, with its symbols", &symbols.vmlinux},
       {"--kallsyms", "FILE", "A copy of the recorded kernel's /proc/kallsyms",
        &symbols.kallsyms}});
}

}  // namespace perfregs::cli
