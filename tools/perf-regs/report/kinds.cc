// SPDX-License-Identifier: GPL-2.0
#include "report/kinds.h"

#include <array>
#include <cctype>

#include "command.h"

namespace perfregs::cli {
namespace {

// In the order of Finding::Kind.
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"denormals", "non_finite", "zero_lanes", "sparse_mask", "scalar", "constant_argument",
     "constant_divisor", "nan_origin", "dirty_upper", "conversions", "narrow_vectors",
     "flush_mode"});
static_assert(kKindNames.size() == static_cast<size_t>(Finding::Kind::kFlushMode) + 1);

std::string canonical_kind(std::string_view name) {
  std::string canonical;
  for (const unsigned char c : name) {
    if (c != ' ') canonical += c == '-' ? '_' : static_cast<char>(std::tolower(c));
  }
  return canonical;
}

}  // namespace

std::string_view kind_name(Finding::Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::set<Finding::Kind> kinds_named(const std::vector<std::string>& names) {
  std::set<Finding::Kind> kinds;
  for (const std::string& name : names) {
    const std::string wanted = canonical_kind(name);
    bool known = false;
    for (size_t n = 0; n < kKindNames.size(); ++n) {
      if (wanted != kKindNames[n] && wanted != "any") continue;
      kinds.insert(static_cast<Finding::Kind>(n));
      known = true;
    }
    if (known) continue;
    std::string message =
        "--fail-on: there is no kind of finding called '" + name + "'; choose from ";
    for (const std::string_view kind : kKindNames) message.append(kind).append(", ");
    throw UsageError(message + "or any");
  }
  return kinds;
}

}  // namespace perfregs::cli
