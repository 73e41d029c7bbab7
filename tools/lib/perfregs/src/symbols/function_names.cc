// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/function_names.h"

#include <algorithm>

#include "symbols/demangle.h"
#include "symbols/die.h"

namespace perfregs::detail {
namespace {

// The entry that stands in the scope where the source declares it.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (unsigned step = 0; step < kDeepestDie; ++step) {
    auto earlier = reference_of(die, DW_AT_abstract_origin);
    if (!earlier) earlier = reference_of(die, DW_AT_specification);
    if (!earlier) break;
    die = *earlier;
  }
  return die;
}

std::string own_name(Dwarf_Die die) {
  if (const char* name = dwarf_diename(&die)) return name;
  switch (dwarf_tag(&die)) {
    case DW_TAG_namespace:
      return "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return "{unnamed type}";
    default:
      return {};
  }
}

}  // namespace

const std::string& FunctionNames::of(Dwarf_Die function) {
  // All the inlined calls of a function share this entry.
  function = reference_of(function, DW_AT_abstract_origin).value_or(function);
  const auto [entry, is_new] = names_.try_emplace(function.addr);
  if (is_new) entry->second = qualified(function, 0);
  return entry->second;
}

std::string FunctionNames::qualified(Dwarf_Die die, unsigned depth) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const char* linked = dwarf_tag(&die) == DW_TAG_subprogram ? string_of(die, attribute) : nullptr;
    if (linked == nullptr) continue;
    // In C, this is an assembler name such as __GI_memcpy, which the source does not use.
    if (std::string plain = demangle(linked); plain != linked) return plain;
  }
  // GCC gives no linkage name to a function that only its own file can call.
  constexpr unsigned kMostScopes = 32;
  die = declaration_of(die);
  const std::string name = own_name(die);
  const auto parent = depth < kMostScopes ? parent_of(die) : std::nullopt;
  const std::string scope = parent ? qualified(*parent, depth + 1) : "";
  return scope.empty() || name.empty() ? scope + name : scope + "::" + name;
}

// Nothing for an entry at the top of its unit. An entry has no link to its parent, but lies between
// that and the parent's next sibling.
std::optional<Dwarf_Die> FunctionNames::parent_of(Dwarf_Die die) {
  std::optional<Dwarf_Die> parent;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return parent;
  for (unsigned depth = 0; depth < kDeepestDie; ++depth) {
    const auto [entry, is_new] = children_.try_emplace(scope.addr);
    if (is_new) entry->second = children(scope);
    const auto after = std::ranges::upper_bound(entry->second, die.addr, {}, &Dwarf_Die::addr);
    if (after == entry->second.begin()) break;
    scope = after[-1];
    if (scope.addr == die.addr) return parent;
    parent = scope;
  }
  return std::nullopt;
}

}  // namespace perfregs::detail
