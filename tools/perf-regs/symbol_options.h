// SPDX-License-Identifier: GPL-2.0
// The options that say where binaries are, under perf's names.
#pragma once

#include <vector>

#include "command.h"
#include "perfregs/symbols.h"

namespace perfregs::cli {

void add_symbol_options(std::vector<Option>& options, SymbolOptions& symbols);

// Warns if one of them names nothing of its kind, which the search for binaries would pass over.
void check_symbol_options(const SymbolOptions& symbols);

}  // namespace perfregs::cli
