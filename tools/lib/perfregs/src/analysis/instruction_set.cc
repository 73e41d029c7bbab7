// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/instruction_set.h"

#include "analysis/x86/x86.h"
#include "symbols/elf_file.h"

namespace perfregs::detail {

const InstructionSet* InstructionSet::of(const ElfFile& file) {
  if (file.machine() != EM_X86_64 && file.machine() != EM_386) return nullptr;
  return &x86::instruction_set(file.machine() == EM_X86_64);
}

Width widest_vectors(const Metadata& machine) { return x86::widest_vectors(machine.cpuid); }

bool records_flush_mode(const Event& event) {
  return x86::has_mxcsr(event.intr) || x86::has_mxcsr(event.user);
}

std::optional<FlushMode> flush_mode_of(const Sample& sample) { return x86::flush_mode(sample); }

}  // namespace perfregs::detail
