// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Short ways to ask libdw about a debugging information entry (DIE).
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <vector>

namespace perfregs::detail {

// How far nested entries and chains of references are followed. A damaged file can hold a cycle.
constexpr unsigned kDeepestDie = 256;

inline std::vector<Dwarf_Die> children(Dwarf_Die parent) {
  std::vector<Dwarf_Die> result;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    result.push_back(child);
  }
  return result;
}

// These three also look at the declaration or the abstract instance that the entry completes.

inline std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) != 0) return {};
  return value;
}

inline const char* string_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

inline std::optional<Dwarf_Die> reference_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &target) == nullptr)
    return {};
  return target;
}

}  // namespace perfregs::detail
