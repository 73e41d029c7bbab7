// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#pragma once

#include <string>

namespace perfregs {

// The contents of a regular file, those of /proc included; empty if it cannot be read.
std::string read_file(const std::string& path);

}  // namespace perfregs
