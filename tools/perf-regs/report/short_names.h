// SPDX-License-Identifier: GPL-2.0
// Shorter forms of the names that compilers give to functions.
#pragma once

#include <string>
#include <string_view>

namespace perfregs::cli {

// Replaces each long list of template arguments with "<...>". The text may be a whole sentence.
std::string shortened(std::string_view text);

// The name of the function that a compiler's clone was made from: "f" for "f.constprop.0.cold".
std::string_view without_clone_suffix(std::string_view name);

}  // namespace perfregs::cli
