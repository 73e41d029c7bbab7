// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rules about numbers that are nearly always the same.
#include <algorithm>

#include "analysis/rules/rules.h"

namespace perfregs::detail::rules {
namespace {

constexpr double kInvariant = 0.9;
constexpr double kLeastConstantStake = 0.01;

bool is_constant(const Operand& operand) {
  return operand.profile.samples >= kFewestSamples && operand.profile.invariance() >= kInvariant;
}

// Only what DWARF calls a number: unused registers are constant too, and so are pointers.
bool is_constant_number(const Operand& argument) {
  return !argument.parameter.empty() && argument.type.kind != ElementType::Kind::kBits &&
         is_constant(argument);
}

// Where the callee's own entry shows a constant, that says it for all callers.
bool is_shown_at_entry(const Case& c, const InstructionReport& call, size_t argument) {
  return std::ranges::any_of(c.profile.instructions, [&](const InstructionReport& entry) {
    return entry.event == call.event && entry.address == call.callee_address &&
           entry.binary == call.binary && entry.weight >= kLeastConstantStake * c.event.weight &&
           argument < entry.arguments.size() && is_constant_number(entry.arguments[argument]);
  });
}

}  // namespace

std::optional<Finding> constant_divisor(const Case& c) {
  const auto divisor_of = [](const InstructionReport& one) {
    return std::ranges::find_if(one.operands, &Operand::is_divisor);
  };
  // Dividing by zero is another trouble, and has no reciprocal.
  const Instructions divisions = c.select([&](const InstructionReport& one) {
    const auto divisor = divisor_of(one);
    return divisor != one.operands.end() && is_constant(*divisor) &&
           divisor->values.zero.matching_samples * 2 <= divisor->values.zero.samples;
  });
  if (divisions.empty()) return std::nullopt;
  const InstructionReport& named =
      *worst_of(divisions, [](const InstructionReport& one) { return one.circumstances.work; });
  const ValueProfile& profile = divisor_of(named)->profile;
  Finding found = c.finding(Finding::Kind::kConstantDivisor, named, divisions.size(),
                            profile.invariance() * c.weight_of_blocks(divisions), Sign::kAny);
  found.operand = divisor_of(named) - named.operands.begin();
  found.share = profile.invariance();
  found.samples = profile.samples;
  found.gain = 0.25 * found.stake;
  if (found.stake < 3 * kLeastConstantStake) return std::nullopt;
  return found;
}

void constant_arguments(const Profile& profile, std::vector<Finding>& findings) {
  for (const Scope& scope : profile.scopes) {
    const Case c(profile, scope);
    // It matters only if the calls are so frequent that the entry or the call itself is hot.
    const auto is_hot = [&](const InstructionReport& one) {
      return !c.event.is_trap && one.weight >= kLeastConstantStake * c.event.weight;
    };
    for (const InstructionReport* at : c.select(is_hot)) {
      const bool entry = at->offset == 0 && !at->function.empty();
      for (size_t n = 0; n < at->arguments.size(); ++n) {
        const ValueProfile& values = at->arguments[n].profile;
        if (!is_constant_number(at->arguments[n]) || (!entry && is_shown_at_entry(c, *at, n))) {
          continue;
        }
        const double weight = entry ? profile.functions[scope.function].weight : at->weight;
        Finding& found = findings.emplace_back(c.finding(Finding::Kind::kConstantArgument, *at, 1,
                                                         weight * values.invariance(), Sign::kAny));
        found.operand = n;
        found.share = values.invariance();
        found.samples = values.samples;
        found.gain = 0.04 * found.stake;
      }
    }
  }
}

}  // namespace perfregs::detail::rules
