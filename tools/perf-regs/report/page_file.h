// SPDX-License-Identifier: GPL-2.0
// The file that --html writes.
#pragma once

#include <string>
#include <vector>

namespace perfregs::cli {

// Throws UsageError if the file is one of the inputs, or is any other recording or a part of one.
void refuse_to_overwrite_recording(const std::string& path, const std::vector<std::string>& inputs);

// Throws std::system_error.
void write_page(const std::string& path, const std::string& page);

}  // namespace perfregs::cli
