// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "analysis/instruction_set.h"
#include "analysis/lanes.h"

namespace perfregs::detail {
namespace {

CallingConvention convention_of(const Routine& routine, const Event& event) {
  return calling_convention(event.intr.arch, routine.origin->is_64_bit);
}

std::optional<ElementType> element_type(const Parameter& parameter) {
  if (!std::has_single_bit(parameter.size) || parameter.size > 8) return std::nullopt;
  const auto bytes = static_cast<uint8_t>(parameter.size);
  switch (parameter.kind) {
    case Parameter::Kind::kSigned:
      return ElementType{ElementType::Kind::kSigned, bytes};
    case Parameter::Kind::kUnsigned:
      return ElementType{ElementType::Kind::kUnsigned, bytes};
    case Parameter::Kind::kFloat:
      return ElementType{ElementType::Kind::kFloat, bytes};
    default:
      return ElementType{ElementType::Kind::kBits, bytes};
  }
}

// Values that differ only beyond the parameter's size are one.
void cut_to_size(ValueProfile& profile, unsigned bytes) {
  std::map<uint64_t, TopValue> values;
  for (const TopValue& value : profile.top) {
    TopValue& sum = values[value.qwords[0] & low_bits(bytes * 8)];
    sum.samples += value.samples;
    sum.weight += value.weight;
  }
  profile.top.clear();
  for (const auto& [bits, sum] : values) profile.top.push_back({{bits}, sum.samples, sum.weight});
  std::ranges::stable_sort(profile.top, std::greater(), &TopValue::weight);
}

}  // namespace

void watch_arguments(const Routine& routine, const Site& site, const Instruction& instruction,
                     const Event& event, std::vector<RegisterUse>& watches) {
  using Role = Operand::Role;
  const bool probe = is_probe(event);
  const bool entry = routine.symbol != nullptr && routine.symbol->start == site.address;
  // Without its code, a program still gets a profile of each register. The kernel's code is nearly
  // always missing, and nobody asked about it.
  const bool blind = site.code == InstructionReport::Code::kUnavailable && !entry && !probe &&
                     (routine.binary == nullptr || !routine.binary->in_kernel());
  if (!probe && !blind && !entry && instruction.traits.operation != Operation::kCall) return;

  const auto watch = [&](RegisterFile file, unsigned number, ElementType type, Role role) {
    const RegisterUse use{.file = file,
                          .number = static_cast<uint8_t>(number),
                          .role = blind ? Role::kRegister : role,
                          .type = type};
    if (is_recorded(use, event)) watches.push_back(use);
  };
  const CallingConvention abi = convention_of(routine, event);
  uint64_t rest = probe || blind ? abi.data_registers : 0;
  for (const unsigned number : abi.integer_arguments) {
    watch(RegisterFile::kGpr, number, {}, Role::kArgument);
    rest &= ~(uint64_t{1} << number);
  }
  for (; rest != 0; rest &= rest - 1) {
    watch(RegisterFile::kGpr, std::countr_zero(rest), {}, Role::kRegister);
  }
  for (unsigned number = 0; !blind && number < abi.float_arguments; ++number) {
    watch(RegisterFile::kVector, number, {ElementType::Kind::kFloat, 4}, Role::kArgument);
    watch(RegisterFile::kVector, number, {ElementType::Kind::kFloat, 8}, Role::kArgument);
  }
}

std::vector<Operand> name_arguments(const Routine& routine, const Event& event, uint64_t callee,
                                    std::span<const RegisterUse> watches,
                                    std::vector<Operand> registers) {
  if (watches.empty() || watches[0].role != Operand::Role::kArgument || callee == 0) {
    return registers;
  }
  DebugInfo* const debug = routine.binary != nullptr ? routine.binary->debug_info() : nullptr;
  const auto signature = debug != nullptr ? debug->signature_at(callee) : std::nullopt;
  if (!signature) return registers;

  const CallingConvention abi = convention_of(routine, event);
  const std::vector<Parameter>& parameters = signature->parameters;
  std::vector<Operand> arguments;
  bool placed = parameters.empty();
  for (size_t n = 0; n < parameters.size(); ++n) {
    const Parameter& parameter = parameters[n];
    const auto id =
        parameter.dwarf_register ? abi.from_dwarf(*parameter.dwarf_register) : std::nullopt;
    const auto type = element_type(parameter);
    placed |= id.has_value();
    for (size_t k = 0; id && type && k < watches.size(); ++k) {
      const RegisterUse& use = watches[k];
      if (use.file != id->file || use.number != id->number ||
          (use.file == RegisterFile::kVector && use.type.bytes != type->bytes)) {
        continue;
      }
      Operand& argument = arguments.emplace_back(registers[k]);
      argument.role = Operand::Role::kArgument;
      argument.type = *type;
      argument.parameter = parameter.name.empty() ? fmt::format("#{}", n + 1) : parameter.name;
      cut_to_size(argument.profile, type->bytes);
    }
  }
  return placed ? arguments : registers;
}

}  // namespace perfregs::detail
