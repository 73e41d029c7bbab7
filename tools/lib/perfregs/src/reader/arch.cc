// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/arch.h"

#include <array>
#include <utility>

namespace perfregs::detail {
namespace {

Arch arch_named(std::string_view machine) {
  const bool i386 = machine.size() == 4 && machine[0] == 'i' && machine.ends_with("86");
  if (i386 || machine.starts_with("x86") || machine == "amd64") return Arch::kX86;
  if (machine.starts_with("aarch64") || machine == "arm64") return Arch::kArm64;
  return machine.starts_with("arm") ? Arch::kArm : Arch::kUnknown;
}

// The dynamic loader's name, and Debian's library directories, differ for each architecture.
Arch arch_of_mapping(const Mmap& mapping) {
  static constexpr std::array<std::pair<std::string_view, Arch>, 8> kSigns = {{
      {"/ld-linux-x86-64.", Arch::kX86},
      {"/x86_64-linux-", Arch::kX86},
      {"/i386-linux-", Arch::kX86},
      {"[vsyscall]", Arch::kX86},
      {"/ld-linux-aarch64.", Arch::kArm64},
      {"/aarch64-linux-", Arch::kArm64},
      {"/ld-linux-armhf.", Arch::kArm},
      {"/arm-linux-", Arch::kArm},
  }};
  for (const auto& [sign, arch] : kSigns) {
    if (mapping.path.find(sign) != std::string_view::npos) return arch;
  }
  // A static program maps neither, but only on x86-64 does the linker put its code here.
  return mapping.start == 0x401000 && mapping.file_offset == 0x1000 ? Arch::kX86 : Arch::kUnknown;
}

// Only x86 has the SIMD block, and only x86-64's full mask has a hole for four segment registers.
bool asks_for_x86(const RegisterSet& set) {
  constexpr uint32_t kAllX86Gprs = 0xff0fff;
  return set.simd_abi || static_cast<uint32_t>(set.gprs) == kAllX86Gprs;
}

}  // namespace

Arch recorded_arch(const Index& index) {
  if (!index.metadata.machine.empty()) return arch_named(index.metadata.machine);
  for (const Event& event : index.events.events()) {
    if (asks_for_x86(event.intr) || asks_for_x86(event.user)) return Arch::kX86;
  }
  for (const SideBand& entry : index.side_band) {
    const auto* const mapping = std::get_if<Mmap>(&entry.record);
    const Arch arch = mapping != nullptr ? arch_of_mapping(*mapping) : Arch::kUnknown;
    if (arch != Arch::kUnknown) return arch;
  }
  return Arch::kUnknown;
}

}  // namespace perfregs::detail
