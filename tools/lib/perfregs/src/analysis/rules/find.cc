// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// find() and rank().
#include <algorithm>
#include <array>
#include <tuple>

#include "analysis/rules/rules.h"

namespace perfregs {

using namespace detail;

namespace {

constexpr std::array<rules::Rule, 9> kRules = {
    rules::denormals,   rules::non_finite,  rules::zero_lanes,
    rules::sparse_mask, rules::scalar,      rules::narrow_vectors,
    rules::conversions, rules::dirty_upper, rules::constant_divisor};

// A loop and one within it that have the same trouble need one fix, so the lesser finding is added
// to the greater. `found` has an entry for each scope.
void fold_nests(const Profile& profile, std::vector<std::optional<Finding>>& found) {
  for (size_t inner = 0; inner < found.size(); ++inner) {
    for (size_t outer = profile.scopes[inner].parent; outer != kNoIndex && found[inner];
         outer = profile.scopes.at(outer).parent) {
      if (!found.at(outer)) continue;
      const bool inner_wins = found[inner]->gain >= found[outer]->gain;
      Finding& kept = *found[inner_wins ? inner : outer];
      std::optional<Finding>& lesser = found[inner_wins ? outer : inner];
      kept.at_stake += lesser->at_stake;
      kept.instructions += lesser->instructions;
      kept.stake += lesser->stake;
      kept.gain += lesser->gain * (1 - kept.gain);
      lesser.reset();
    }
  }
}

}  // namespace

std::vector<Finding> find(const Profile& profile) {
  std::vector<Finding> findings;
  for (const rules::Rule rule : kRules) {
    std::vector<std::optional<Finding>> found;
    for (const Scope& scope : profile.scopes) {
      const rules::Case c(profile, scope);
      found.push_back(c.event.is_trap ? std::nullopt : rule(c));
    }
    // Each division has a divisor of its own.
    if (rule != rules::constant_divisor) fold_nests(profile, found);
    for (std::optional<Finding>& finding : found) {
      if (finding) findings.push_back(std::move(*finding));
    }
  }
  rules::constant_arguments(profile, findings);
  rules::flush_modes(profile, findings);
  rules::traps(profile, findings);
  rules::nan_origins(profile, findings);
  return findings;
}

std::vector<Finding> rank(std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    // Of several origins, the earliest may be the cause of the others.
    const bool origin = finding.kind == Finding::Kind::kNanOrigin;
    const bool guess = origin && finding.origin < Finding::Origin::kSampled;
    return std::tuple(!origin, guess, origin ? finding.seen.first_time : 0, -finding.gain,
                      finding.kind, finding.instruction, finding.operand);
  });
  return findings;
}

}  // namespace perfregs
