// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What a recording's "GenuineIntel,6,85,4" tells of its CPU, since perf keeps no feature flags.
#include <algorithm>
#include <array>
#include <sstream>

#include "analysis/x86/x86.h"

namespace perfregs::detail::x86 {

Width widest_vectors(const std::string& cpuid) {
  constexpr unsigned kZen = 0x17;
  constexpr unsigned kHaswell = 0x3c;
  constexpr unsigned kNetBurst = 15;
  // Ivy Bridge EP, and the Atoms before Gracemont, came after Haswell but lack AVX2.
  constexpr std::array<unsigned, 15> kWithoutAvx2 = {0x3e, 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5d, 0x5f,
                                                     0x6e, 0x75, 0x7a, 0x86, 0x8a, 0x96, 0x9c};
  std::istringstream fields(cpuid);
  std::string vendor;
  unsigned family = 0;
  unsigned model = 0;
  char comma = 0;
  std::getline(fields, vendor, ',') >> family >> comma >> model;
  const bool amd = vendor == "AuthenticAMD" && family >= kZen;
  const bool intel = vendor == "GenuineIntel" &&
                     (family > kNetBurst || (family == 6 && model >= kHaswell &&
                                             std::ranges::count(kWithoutAvx2, model) == 0));
  return amd || intel ? Width::k256 : Width::kNone;
}

}  // namespace perfregs::detail::x86
