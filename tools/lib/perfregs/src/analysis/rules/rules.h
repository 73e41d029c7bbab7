// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rules that make findings of a profile. Documentation/guide/analysis.md gives their reasons.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "perfregs/analysis.h"

namespace perfregs::detail::rules {

// Fewer samples than this prove nothing.
constexpr uint64_t kFewestSamples = 30;

using Instructions = std::vector<const InstructionReport*>;

// One scope, as a rule looks at it.
class Case {
 public:
  Case(const Profile& of, const Scope& within);

  bool is_loop() const { return scope.loop != kNoIndex; }
  Instructions select(const std::function<bool(const InstructionReport&)>& wanted) const;
  // The weight of the blocks that these instructions are in.
  double weight_of_blocks(const Instructions& instructions) const;

  // A finding about `named` that affects so much weight. The rule adds its figure and its gain.
  Finding finding(Finding::Kind kind, const InstructionReport& named, size_t instructions,
                  double weight, Sign sign) const;

  const Profile& profile;
  const Scope& scope;
  const EventReport& event;
};

// How often these instructions ran, on the scale of weights.
double executions(const Instructions& instructions);

// The instruction to name: the one with the highest score. Products and quotients cost more than
// sums, and win a close match.
const InstructionReport* worst_of(const Instructions& instructions,
                                  const std::function<double(const InstructionReport&)>& score);

// Each of these looks at one scope.
using Rule = std::optional<Finding> (*)(const Case&);
std::optional<Finding> denormals(const Case& c);
std::optional<Finding> non_finite(const Case& c);
std::optional<Finding> zero_lanes(const Case& c);
std::optional<Finding> sparse_mask(const Case& c);
std::optional<Finding> scalar(const Case& c);
std::optional<Finding> narrow_vectors(const Case& c);
std::optional<Finding> conversions(const Case& c);
std::optional<Finding> dirty_upper(const Case& c);
std::optional<Finding> constant_divisor(const Case& c);

// These look at the whole profile, and the first also at what the others have found.
void nan_origins(const Profile& profile, std::vector<Finding>& findings);
void traps(const Profile& profile, std::vector<Finding>& findings);
void constant_arguments(const Profile& profile, std::vector<Finding>& findings);
void flush_modes(const Profile& profile, std::vector<Finding>& findings);

}  // namespace perfregs::detail::rules
