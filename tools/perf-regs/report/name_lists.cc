// SPDX-License-Identifier: GPL-2.0
#include "report/name_lists.h"

#include <algorithm>

namespace perfregs::cli {

std::vector<std::string> rejoin_templates(const std::vector<std::string>& pieces) {
  std::vector<std::string> names = pieces;
  std::string name;
  for (const std::string& piece : pieces) {
    const bool continues = !name.empty();
    name += (continues ? ", " : "") +
            piece.substr(std::min(piece.find_first_not_of(' '), piece.size()));
    if (std::ranges::count(name, '<') > std::ranges::count(name, '>')) continue;
    if (continues) names.push_back(name);
    name.clear();
  }
  return names;
}

std::vector<std::string> rejoin_event_terms(const std::vector<std::string>& pieces) {
  // The slash of a breakpoint, "mem:0x1000/8", opens nothing.
  const auto is_open = [](const std::string& name) {
    return std::ranges::count(name, '/') == 1 && name.find(':') > name.find('/');
  };
  std::vector<std::string> names;
  for (const std::string& piece : pieces) {
    if (!names.empty() && is_open(names.back())) {
      names.back() += "," + piece;
    } else {
      names.push_back(piece);
    }
  }
  return names;
}

}  // namespace perfregs::cli
