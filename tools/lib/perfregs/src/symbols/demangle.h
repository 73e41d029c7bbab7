// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#pragma once

#include <string>

namespace perfregs::detail {

// A linker's name as people write it, qualified and without parameters. Any other name is returned
// as it is.
std::string demangle(std::string name);

}  // namespace perfregs::detail
