// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/describe.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfregs {
namespace {

using Role = Operand::Role;

Place describe_place(const FunctionKey& key, uint64_t address, bool source_lines) {
  Place place;
  place.event = key.event;
  place.address = address;
  if (key.binary == nullptr) return place;
  place.binary = key.binary->path();
  if (key.symbol != nullptr) place.function = key.binary->name_of(*key.symbol);
  if (DebugInfo* debug = source_lines ? key.binary->debug_info() : nullptr) {
    SourceLine line = debug->line_at(address);
    place.source_file = std::move(line.file);
    place.source_line = line.line;
  }
  return place;
}

Operand describe_operand(const Watch& watch, const Event& event, ElementType type) {
  const RegisterUse& use = watch.use;
  Operand operand;
  if (use.decoder_id != 0 || use.file == RegisterFile::kNone) {
    operand.name = register_name(use);
  } else if (use.file == RegisterFile::kGpr) {
    operand.name = (event.intr.requested ? event.intr : event.user).gpr_name(use.number);
  } else {
    operand.name = fmt::format("xmm{}", use.number);
  }
  operand.role = use.role;
  operand.visibility = use.visibility;
  operand.type = type;
  operand.lanes = use.lanes;
  operand.registers = watch.coverage;
  if (watch.values) operand.values = *watch.values;
  operand.profile = watch.counter.profile(low_bits(type.bytes * use.lanes * 8));
  return operand;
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

// Unoptimised code describes its parameters only where the prologue is about to store them. At the
// entry, the calling convention says where they are, up to the first that is not a plain number.
std::vector<std::optional<RegisterId>> by_convention(const Signature& signature,
                                                     const CallingConvention& abi) {
  std::vector<std::optional<RegisterId>> registers(signature.parameters.size());
  if (signature.returns_aggregate) return registers;
  size_t integers = 0;
  uint8_t floats = 0;
  for (size_t n = 0; n < registers.size(); ++n) {
    const Parameter::Kind kind = signature.parameters[n].kind;
    if (kind == Parameter::Kind::kOther) break;
    if (kind == Parameter::Kind::kFloat) {
      if (floats < abi.float_arguments()) registers[n] = {RegisterFile::kVector, floats++};
    } else if (integers < abi.integer_arguments().size()) {
      registers[n] = {RegisterFile::kGpr, abi.integer_arguments()[integers++]};
    }
  }
  return registers;
}

// Nothing if DWARF does not say where the parameters are.
std::optional<std::vector<Operand>> named_arguments(const Site& site, const Event& event) {
  Binary* binary = site.key().region.binary;
  DebugInfo* debug = binary != nullptr ? binary->debug_info() : nullptr;
  const bool is_call = site.traits().operation == Operation::kCall && !site.is_entry();
  const uint64_t address = is_call ? site.call_target() : site.address();
  const auto signature =
      debug != nullptr && address != 0 ? debug->signature_at(address) : std::nullopt;
  if (!signature) return std::nullopt;

  const CallingConvention abi = site.convention();
  const auto& parameters = signature->parameters;
  std::vector<std::optional<RegisterId>> registers;
  registers.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    registers.push_back(parameter.dwarf_register ? abi.from_dwarf(*parameter.dwarf_register)
                                                 : std::nullopt);
  }
  const auto unplaced = [&] {
    return std::ranges::none_of(registers, [](auto r) { return r.has_value(); });
  };
  // A clone such as f.constprop.0 has a convention of its own.
  const FunctionSymbol* function = binary->function_at(address);
  if (unplaced() && function != nullptr && function->start == address &&
      function->raw_name.find('.') == std::string_view::npos) {
    registers = by_convention(*signature, abi);
  }
  if (!parameters.empty() && unplaced()) return std::nullopt;

  std::vector<Operand> arguments;
  for (size_t n = 0; n < parameters.size(); ++n) {
    const std::optional<RegisterId> id = registers[n];
    const auto type = element_type(parameters[n]);
    if (!id || !type) continue;
    for (const Watch& watch : site.others()) {
      const RegisterUse& use = watch.use;
      if (use.file != id->file || use.number != id->number ||
          (use.file == RegisterFile::kVector && use.type.bytes != type->bytes)) {
        continue;
      }
      Operand& argument = arguments.emplace_back(describe_operand(watch, event, *type));
      argument.role = Role::kArgument;
      argument.parameter =
          parameters[n].name.empty() ? fmt::format("#{}", n + 1) : parameters[n].name;
    }
  }
  return arguments;
}

}  // namespace

std::vector<Operand> describe_arguments(const Site& site, const Event& event) {
  if (site.others().empty()) return {};
  if (site.others()[0].use.role == Role::kArgument) {
    if (auto named = named_arguments(site, event)) return std::move(*named);
  }

  std::vector<Operand> arguments;
  for (const Watch& watch : site.others()) {
    arguments.push_back(describe_operand(watch, event, watch.use.type));
  }
  return arguments;
}

InstructionReport describe_instruction(const Site& site, const Event& event, bool source_lines) {
  InstructionReport report;
  static_cast<Place&>(report) = describe_place(FunctionKey::of(site), site.address(), source_lines);
  static_cast<Usage&>(report) = site.usage();
  if (site.function() != nullptr) report.offset = site.address() - site.function()->start;
  report.code = site.code_status();
  report.after = site.key().region.after;
  report.width = site.traits().width;
  report.registers = site.registers();
  report.stores_previous_result = site.traits().stands_for_producer;
  report.heat = site.heat();
  report.arguments = describe_arguments(site, event);
  for (const Watch& watch : site.operands()) {
    report.operands.push_back(describe_operand(watch, event, watch.use.type));
  }

  const auto code = code_at(site.key());
  if (report.code != InstructionReport::Code::kDecoded || !code) return report;
  report.text = disassemble(*code);
  Binary& binary = *site.key().region.binary;
  const FunctionSymbol* callee =
      site.call_target() != 0 ? binary.function_at(site.call_target()) : nullptr;
  if (callee != nullptr) report.callee = binary.name_of(*callee);
  return report;
}

FunctionReport describe_function(const FunctionKey& key, const Usage& usage, bool source_lines) {
  const bool known = key.symbol != nullptr;
  return {describe_place(key, known ? key.symbol->start : 0, source_lines && known), usage};
}

}  // namespace perfregs
