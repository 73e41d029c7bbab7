// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/rules/rules.h"

namespace perfregs::detail::rules {

Case::Case(const Profile& of, const Scope& within)
    : profile(of), scope(within), event(of.event(of.functions.at(within.function).event)) {}

Instructions Case::select(const std::function<bool(const InstructionReport&)>& wanted) const {
  Instructions selected;
  for (const size_t n : scope.instructions) {
    if (wanted(profile.instructions.at(n))) selected.push_back(&profile.instructions[n]);
  }
  return selected;
}

double Case::weight_of_blocks(const Instructions& instructions) const {
  std::map<uint64_t, double> blocks;
  double witnesses = 0;
  for (const InstructionReport* one : instructions) {
    blocks[one->circumstances.block] = one->circumstances.work;
    witnesses = std::max({witnesses, one->values.denormal.weight, one->values.zero.weight});
  }
  double weight = 0;
  for (const auto& [block, work] : blocks) weight += work;
  // The samples may all have fallen just after a slow block.
  return std::min(std::max(weight, witnesses), scope.weight);
}

Finding Case::finding(Finding::Kind kind, const InstructionReport& named, size_t instructions,
                      double weight, Sign sign) const {
  Finding found;
  found.kind = kind;
  found.instruction = &named - profile.instructions.data();
  found.instructions = instructions;
  found.loop = scope.loop;
  found.at_stake =
      std::llround(static_cast<double>(scope.samples) * ratio_of(weight, scope.weight));
  found.stake = ratio_of(weight, event.weight);
  found.samples = scope.samples;
  found.seen = scope.with(scope.with(sign).samples != 0 ? sign : Sign::kAny);
  return found;
}

double executions(const Instructions& instructions) {
  double sum = 0;
  for (const InstructionReport* one : instructions) sum += one->circumstances.work;
  return sum;
}

const InstructionReport* worst_of(const Instructions& instructions,
                                  const std::function<double(const InstructionReport&)>& score) {
  return *std::ranges::max_element(instructions, {}, [&](const InstructionReport* one) {
    const double cost = one->operation == Operation::kDivide       ? 1.3
                        : one->operation == Operation::kMultiply   ? 1.2
                        : one->operation == Operation::kAdd        ? 1
                        : one->operation == Operation::kSquareRoot ? 1.25
                                                                   : 0.8;
    return cost * score(*one);
  });
}

}  // namespace perfregs::detail::rules
