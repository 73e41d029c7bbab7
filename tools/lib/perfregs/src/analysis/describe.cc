// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/describe.h"

#include <algorithm>

#include "analysis/arguments.h"
#include "analysis/equal_span.h"
#include "analysis/unseen.h"
#include "analysis/verdict.h"

namespace perfregs::detail {
namespace {

using Visibility = Operand::Visibility;

class Describer {
 public:
  Describer(Sources& sources, const Node& node, const Evidence* evidence, Body* body)
      : sources_(sources),
        node_(node),
        evidence_(evidence),
        body_(body),
        instruction_(*node.instruction),
        routine_(sources.routines.list[node.routine]),
        event_(sources.inputs.events()[routine_.event]) {}

  InstructionReport run() && {
    static_cast<Place&>(report_) = describe_place(routine_, node_.address);
    if (routine_.symbol != nullptr) report_.offset = node_.address - routine_.symbol->start;
    add_samples();
    if (node_.step != kNone) add_code();
    if (evidence_ != nullptr) {
      const Verdict verdict(node_, *evidence_);
      verdict.describe(static_cast<Usage&>(report_));
      verdict.describe(report_.circumstances);
      report_.heat = verdict.heat();
      report_.registers = evidence_->registers;
    }
    add_operands();
    return std::move(report_);
  }

 private:
  void add_samples() {
    uint64_t after = 0;
    report_.code = node_.step != kNone ? InstructionReport::Code::kDecoded
                                       : InstructionReport::Code::kUnavailable;
    for (const Site& site : equal_span(routine_.sites, node_.address, &Site::address)) {
      report_.samples += site.samples;
      report_.weight += site.weight;
      after += site.after ? site.samples : 0;
      report_.code = site.code;
    }
    report_.after = report_.samples != 0 ? 2 * after > report_.samples : routine_.sites[0].after;
    if (report_.code != InstructionReport::Code::kDecoded) report_.undecoded = report_.samples;
  }

  void add_code() {
    const InstructionTraits& traits = instruction_.traits;
    report_.text = body_->isa().disassemble(body_->code(node_.step));
    report_.width = traits.width;
    report_.operation = traits.operation;
    if (traits.width != Width::kNone && !traits.width_is_incidental) {
      report_.widths[static_cast<size_t>(traits.width)] = report_.samples;
      report_.width_weights[static_cast<size_t>(traits.width)] = report_.weight;
    }
    report_.callee_address = instruction_.call_target;
    Binary& binary = *routine_.binary;
    const FunctionSymbol* const callee =
        instruction_.call_target != 0 ? binary.function_at(instruction_.call_target) : nullptr;
    if (callee != nullptr) report_.callee = binary.name_of(*callee);

    const Block& block = body_->graph().blocks()[node_.block];
    const ValueFlow& flow = *node_.flow;
    report_.stores_previous_result =
        traits.copies && instruction_.operands[1].in_memory() && !report_.after &&
        !counts_executions(event_) && flow.producers[0] >= 0 &&
        block.first + flow.producers[0] + 1 == node_.step &&
        body_->instruction(node_.block, node_.step - 1).traits.float_arithmetic;

    Circumstances& circumstances = report_.circumstances;
    circumstances.block = body_->graph().steps()[block.first].address;
    circumstances.float_arithmetic = traits.float_arithmetic;
    circumstances.legacy_sse = traits.legacy_sse;
    circumstances.half_precision = std::ranges::any_of(instruction_.operands, [](const auto& use) {
      return use.is_number && use.type.bytes == 2;
    });
    circumstances.accumulates = flow.accumulates;
    circumstances.may_be_dropped = flow.may_be_dropped;
    circumstances.mask_inherited = flow.inherited_mask.has_value();
    circumstances.feeds_itself = flow.feeds_itself;
    if (body_ != routine_.body.get()) return;
    circumstances.work = routine_.block_loads[node_.block].weight;
    report_.float_work = float_work_of(sources_, node_.routine, node_.block, node_.step);
  }

  void add_operands() {
    const size_t operands = instruction_.operands.size();
    std::vector<Operand> others;
    for (size_t k = 0; k < node_.watches.size(); ++k) {
      (k < operands ? report_.operands : others).push_back(describe_watch(k));
    }
    const bool at_call = instruction_.traits.operation == Operation::kCall &&
                         (routine_.symbol == nullptr || report_.offset != 0);
    report_.arguments =
        name_arguments(routine_, event_, at_call ? instruction_.call_target : node_.address,
                       std::span(node_.watches).subspan(operands), std::move(others));
  }

  std::string name_of(const RegisterUse& use) const {
    if (use.file == RegisterFile::kGpr && use.decoder_id == 0) {
      return (event_.intr.requested ? event_.intr : event_.user).gpr_name(use.number);
    }
    if (const InstructionSet* isa = instruction_set_of(routine_.binary)) {
      return isa->register_name(use);
    }
    RegisterSet narrowest = event_.intr;
    narrowest.vector_qwords = 2;
    return narrowest.vector_name(use.number);
  }

  Operand describe_watch(size_t k) const {
    const RegisterUse& use = node_.watches[k];
    Operand operand;
    operand.name = name_of(use);
    operand.role = use.role;
    operand.type = use.type;
    operand.lanes = use.lanes;
    operand.is_divisor = use.is_divisor;
    if (evidence_ != nullptr) {
      operand.registers = evidence_->coverage[k];
      // Only the lanes that an instruction has are part of its mask.
      const bool is_mask = use.role == Operand::Role::kMask && use.file == RegisterFile::kPredicate;
      operand.profile = sources_.observations.counters[node_.first_counter + k].profile(
          is_mask ? low_bits(instruction_.traits.lanes) : UINT64_MAX);
      if (k < evidence_->operands.size()) {
        const LaneTally& lanes = evidence_->operands[k];
        operand.values.zero = lanes.figure(LaneTally::kZero);
        if (use.is_number) {
          operand.values.denormal = lanes.figure(LaneTally::kDenormal);
          operand.values.nan = lanes.figure(LaneTally::kNan);
          operand.values.infinite = lanes.figure(LaneTally::kInfinite);
        }
      }
    }
    const Coverage& seen = operand.registers;
    if (seen.exact + seen.skidded + seen.not_collected == 0) operand.visibility = why_hidden(use);
    return operand;
  }

  Visibility why_hidden(const RegisterUse& use) const {
    if (use.in_memory()) return Visibility::kMemory;
    if (use.is_result() && !report_.after) return Visibility::kNotYetWritten;
    // Nothing hides the registers of an instruction that was not looked at.
    return evidence_ != nullptr ? Visibility::kOverwritten : Visibility::kVisible;
  }

  Sources& sources_;
  const Node& node_;
  const Evidence* evidence_;
  Body* body_;
  const Instruction& instruction_;
  const Routine& routine_;
  const Event& event_;
  InstructionReport report_;
};

}  // namespace

Place describe_place(const Routine& routine, uint64_t address) {
  Place place;
  place.event = routine.event;
  place.address = address;
  if (routine.binary == nullptr) return place;
  place.binary = routine.binary->path();
  place.build_id = routine.binary->build_id();
  if (routine.symbol != nullptr) place.function = routine.binary->name_of(*routine.symbol);
  return place;
}

InstructionReport describe_instruction(Sources& sources, uint32_t routine, uint64_t address,
                                       Body* body) {
  if (const Node* node = sources.plan.node_at(routine, address)) {
    return Describer(sources, *node, sources.evidence_at(routine, address),
                     sources.routines.list[routine].body.get())
        .run();
  }
  const Node bare = bare_node(body, routine, address);
  return Describer(sources, bare, nullptr, body).run();
}

}  // namespace perfregs::detail
