// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rules about which instructions a loop is made of.
#include <algorithm>

#include "analysis/rules/rules.h"

namespace perfregs::detail::rules {
namespace {

// All programs have some scalar and some narrow loops.
constexpr double kLeastLoopStake = 0.05;
// Of the loop's arithmetic.
constexpr double kMostly = 0.75;
// Of the loop's instructions. With less, the arithmetic is not what the loop spends its time on.
constexpr double kLeastDensity = 0.1;

bool does_sums(const InstructionReport& one) {
  return one.width != Width::kNone &&
         (one.operation == Operation::kAdd || one.operation == Operation::kMultiply ||
          one.operation == Operation::kDivide || one.operation == Operation::kSquareRoot);
}

bool converts(const InstructionReport& one) {
  return one.operation == Operation::kWiden || one.operation == Operation::kNarrow;
}

double work_of(const InstructionReport& one) { return one.circumstances.work; }

// Whether the function has a much hotter loop with wider vectors, whose remainder this one may do.
bool is_remainder(const Case& c, Width width) {
  return std::ranges::any_of(c.profile.scopes, [&](const Scope& other) {
    if (other.function != c.scope.function || other.weight < 2 * c.scope.weight) return false;
    const auto wider = [&](const InstructionReport& one) {
      return does_sums(one) && one.width > width;
    };
    return !Case(c.profile, other).select(wider).empty();
  });
}

// A hot loop whose arithmetic nearly all has that width, and which could have a greater one.
std::optional<Finding> too_narrow(const Case& c, Finding::Kind kind, Width width) {
  if (!c.is_loop() || c.scope.samples < kFewestSamples ||
      c.scope.weight < kLeastLoopStake * c.event.weight) {
    return std::nullopt;
  }
  const Instructions narrow =
      c.select([&](const InstructionReport& one) { return does_sums(one) && one.width == width; });
  const double share = ratio_of(executions(narrow), executions(c.select(does_sums)));
  if (share < kMostly || executions(narrow) < kLeastDensity * c.scope.instruction_weight) {
    return std::nullopt;
  }
  // Wider vectors do not help across a call, a recurrence or a cipher.
  const Instructions obstacles = c.select([](const InstructionReport& one) {
    return one.circumstances.feeds_itself || one.operation == Operation::kCrypto;
  });
  if (c.scope.calling_weight + c.weight_of_blocks(obstacles) > 0.1 * c.scope.weight ||
      is_remainder(c, width)) {
    return std::nullopt;
  }
  Finding found = c.finding(kind, *worst_of(narrow, work_of), narrow.size(), share * c.scope.weight,
                            Sign::kAny);
  found.share = share;
  if (found.stake < kLeastLoopStake) return std::nullopt;
  return found;
}

}  // namespace

std::optional<Finding> scalar(const Case& c) {
  auto found = too_narrow(c, Finding::Kind::kScalar, Width::kScalar);
  // Vectors make such a loop several times as fast, but many a loop cannot have them.
  if (found) found->gain = 0.3 * found->stake;
  return found;
}

std::optional<Finding> narrow_vectors(const Case& c) {
  if (c.event.widest <= Width::k128) return std::nullopt;
  auto found = too_narrow(c, Finding::Kind::kNarrowVectors, Width::k128);
  if (found) found->gain = 0.2 * found->stake;
  return found;
}

// One way alone is a sum in double precision, or a change of format, and is meant.
std::optional<Finding> conversions(const Case& c) {
  constexpr double kLeastShare = 0.2;
  constexpr double kLeastStake = 0.03;

  if (!c.is_loop() || c.scope.samples < kFewestSamples) return std::nullopt;
  const Instructions both = c.select(converts);
  const double widening = executions(
      c.select([](const InstructionReport& one) { return one.operation == Operation::kWiden; }));
  const double narrowing = executions(both) - widening;
  const double share =
      ratio_of(executions(both), executions(both) + executions(c.select(does_sums)));
  if (std::min(widening, narrowing) <= 0.1 * executions(both) || share < kLeastShare) {
    return std::nullopt;
  }
  Finding found = c.finding(Finding::Kind::kConversions, *worst_of(both, work_of), both.size(),
                            c.weight_of_blocks(both), Sign::kAny);
  found.share = share;
  found.gain = 0.4 * found.stake;
  if (found.stake < kLeastStake) return std::nullopt;
  return found;
}

std::optional<Finding> dirty_upper(const Case& c) {
  constexpr double kLeastStake = 0.02;

  const Sightings& seen = c.scope.with(Sign::kDirtyUpper);
  const Instructions legacy = c.select([](const InstructionReport& one) {
    return one.circumstances.legacy_sse && one.operation != Operation::kMove;
  });
  if (seen.samples < kFewestSamples || legacy.empty()) return std::nullopt;
  Finding found = c.finding(Finding::Kind::kDirtyUpper, *worst_of(legacy, work_of), legacy.size(),
                            seen.weight, Sign::kDirtyUpper);
  found.share = ratio_of(seen.weight, c.scope.weight);
  // AMD's CPUs have no such penalty, but the same program will meet Intel's.
  found.gain = (c.profile.amd ? 0.35 : 0.7) * found.stake;
  if (found.stake < kLeastStake) return std::nullopt;
  return found;
}

}  // namespace perfregs::detail::rules
