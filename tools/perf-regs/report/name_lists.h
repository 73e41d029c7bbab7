// SPDX-License-Identifier: GPL-2.0
// The option parser splits a list at every comma, also at those that are part of a name.
#pragma once

#include <string>
#include <vector>

namespace perfregs::cli {

// The pieces, and also each "f<int, long>" that some of them make.
std::vector<std::string> rejoin_templates(const std::vector<std::string>& pieces);

// Makes one name of "cpu/mem-loads" and "ldlat=30/P".
std::vector<std::string> rejoin_event_terms(const std::vector<std::string>& pieces);

}  // namespace perfregs::cli
