// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/demangle.h"

#include <cstdlib>
#include <memory>
#include <string_view>

// libiberty would declare basename() in a way that clashes with glibc.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace perfregs::detail {

std::string demangle(std::string name) {
  if (name.starts_with("_Z") || name.starts_with("_R")) {
    const std::unique_ptr<char, void (*)(void*)> plain(cplus_demangle(name.c_str(), DMGL_NO_OPTS),
                                                       std::free);
    if (plain) return plain.get();
  }
  // gfortran writes __MODULE_MOD_PROCEDURE, and all else in lower case.
  constexpr std::string_view kModule = "_MOD_";
  const size_t split = name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") - 1;
  if (name.starts_with("__") && split > 2 && split < name.size() &&
      name.compare(split, kModule.size(), kModule) == 0) {
    return name.replace(split, kModule.size(), "::").substr(2);
  }
  return name;
}

}  // namespace perfregs::detail
