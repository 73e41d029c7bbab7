// SPDX-License-Identifier: GPL-2.0
#include "dump/register_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string_view>

#include "command.h"
#include "register_classes.h"

namespace perfregs::cli {
namespace {

// 3 for "ymm3" and "ymm".
std::optional<unsigned> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data() + prefix.size(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

bool item_names(std::string_view item, std::string_view name) {
  if (item == name) return true;
  if (item == kRegisterClassNames[kOpmask]) return number_after("k", name).has_value();
  for (const RegisterClass vectors : {kXmm, kYmm, kZmm}) {
    if (item == kRegisterClassNames[vectors]) return name.starts_with(item);
  }

  const size_t dash = item.find('-');
  if (dash == std::string_view::npos) return false;
  const std::string_view prefix = item.substr(0, item.find_first_of("0123456789"));
  const std::string_view upper = item.substr(dash + 1);
  const auto first = number_after(prefix, item.substr(0, dash));
  const auto last = number_after(upper.starts_with(prefix) ? prefix : "", upper);
  const auto number = number_after(prefix, name);
  return first && last && number && *first <= *number && *number <= *last;
}

}  // namespace

std::set<std::string> registers_named(const std::vector<std::string>& items,
                                      const std::set<std::string>& recorded) {
  std::set<std::string> names;
  for (std::string item : items) {
    std::ranges::transform(item, item.begin(), [](unsigned char c) { return std::tolower(c); });
    bool found = false;
    for (const std::string& name : recorded) {
      if (!item_names(item, name)) continue;
      names.insert(name);
      found = true;
    }
    if (!found) {
      throw UsageError(
          fmt::format("--regs: {} was not recorded; `perf-regs info` lists what was", item));
    }
  }
  return names;
}

}  // namespace perfregs::cli
