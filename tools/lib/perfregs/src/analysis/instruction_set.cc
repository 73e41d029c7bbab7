// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/instruction_set.h"

#include "analysis/lanes.h"
#include "analysis/x86/x86.h"
#include "symbols/elf_file.h"

namespace perfregs::detail {
namespace {

// Arm's code is not decoded, but its arguments are shown. perf and DWARF number its GPRs alike.
CallingConvention arm_convention(uint8_t arguments, uint8_t data_registers) {
  CallingConvention convention;
  convention.data_registers = low_bits(data_registers);
  for (uint8_t n = 0; n < data_registers; ++n) {
    if (n < arguments) convention.integer_arguments.push_back(n);
    convention.dwarf_registers.emplace_back(RegisterId{RegisterFile::kGpr, n});
  }
  return convention;
}

}  // namespace

const InstructionSet* InstructionSet::of(const ElfFile& file) {
  if (file.machine() != EM_X86_64 && file.machine() != EM_386) return nullptr;
  return &x86::instruction_set(file.machine() == EM_X86_64);
}

Width widest_vectors(const Metadata& machine) { return x86::widest_vectors(machine.cpuid); }

CallingConvention calling_convention(Arch arch, bool is_64_bit) {
  if (arch == Arch::kX86) return x86::calling_convention(is_64_bit);
  if (arch == Arch::kArm) return arm_convention(4, 13);
  if (arch == Arch::kArm64) return arm_convention(8, 30);
  return {};
}

bool records_flush_mode(const Event& event) {
  return x86::has_mxcsr(event.intr) || x86::has_mxcsr(event.user);
}

std::optional<FlushMode> flush_mode_of(const Sample& sample) { return x86::flush_mode(sample); }

}  // namespace perfregs::detail
