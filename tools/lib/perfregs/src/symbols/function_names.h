// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The qualified names of the functions that DWARF describes.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace perfregs::detail {

class FunctionNames {
 public:
  // Of a function or an inlined call: demangled, without parameters. Empty if it has no name.
  const std::string& of(Dwarf_Die function);

 private:
  std::string qualified(Dwarf_Die die, unsigned depth);
  std::optional<Dwarf_Die> parent_of(Dwarf_Die die);

  // Both by the address of the entry, which unlike its offset is unique across files.
  std::unordered_map<const void*, std::string> names_;
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace perfregs::detail
