// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rules about where NaNs come from, as opposed to the code that passes them on.
#include <algorithm>
#include <numeric>

#include "analysis/rules/rules.h"
#include "analysis/sums.h"
#include "perfregs/recorder_data.h"

namespace perfregs::detail::rules {
namespace {

using Origin = Finding::Origin;

// A program may make a NaN on purpose now and then, but it is rarely sampled doing so.
constexpr uint64_t kFewestNanSamples = 3;
// An input counts as free of NaNs once so many would have shown in it.
constexpr double kMissedNans = 5;

bool is_float(const Operand& operand, Operand::Role role) {
  return operand.role == role && operand.type.kind == ElementType::Kind::kFloat;
}

Figure nans_in_result(const InstructionReport& one) {
  const auto result = std::ranges::find_if(one.operands, [](const Operand& operand) {
    return is_float(operand, Operand::Role::kResult);
  });
  return result != one.operands.end() ? result->values.nan : Figure();
}

// Whether an instruction makes NaNs, and in which lanes.
std::pair<Origin, Figure> makes_nans(const InstructionReport& one) {
  const Circumstances& circumstances = one.circumstances;
  if (!circumstances.float_arithmetic || circumstances.may_be_dropped ||
      one.operation == Operation::kCompare) {
    return {};
  }
  const bool passes_on = std::ranges::any_of(one.operands, [](const Operand& input) {
    return is_float(input, Operand::Role::kInput) && input.values.nan.matching_samples != 0;
  });
  // If it gets no NaNs, all that it has are its own, and more samples show those.
  if (circumstances.nan_made.matching_samples != 0) {
    return {Origin::kSampled, passes_on ? circumstances.nan_made : one.values.nan};
  }

  // The inputs and the result may each have been seen, but never in one sample.
  const Figure result = nans_in_result(one);
  if (passes_on || result.matching_samples < kFewestNanSamples) return {};
  bool proven = true;
  for (const Operand& input : one.operands) {
    if (!is_float(input, Operand::Role::kInput)) continue;
    proven &=
        static_cast<double>(input.values.nan.samples) * result.share_of_samples() >= kMissedNans;
  }
  if (proven) return {Origin::kSampled, result};
  const Figure& suspected = circumstances.nan_suspected;
  if (suspected.matching_samples >= kFewestNanSamples &&
      suspected.share() >= 0.8 * result.share()) {
    return {Origin::kLikely, suspected};
  }
  return {};
}

std::optional<Finding> origin_in(const Case& c) {
  const Instructions makers = c.select(
      [](const InstructionReport& one) { return makes_nans(one).first != Origin::kUnknown; });
  if (makers.empty()) return std::nullopt;
  const InstructionReport& named = *worst_of(makers, [](const InstructionReport& one) {
    const auto [origin, figure] = makes_nans(one);
    return (origin == Origin::kSampled ? 2 : 0) + sure_share(figure);
  });
  const auto [origin, figure] = makes_nans(named);
  const bool seen_made = c.scope.with(Sign::kNanMade).samples != 0;
  Finding found = c.finding(Finding::Kind::kNanOrigin, named, makers.size(),
                            figure.share() * c.weight_of_blocks(makers), Sign::kNan);
  // The NaNs that a loop passes on may have other callers than those that it makes.
  if (seen_made) found.seen.callers = c.scope.with(Sign::kNanMade).callers;
  found.origin = origin;
  found.share = figure.share();
  found.samples = figure.samples;
  found.gain = found.stake;
  return found;
}

// Whether the arithmetic was seen without NaNs for too long, before the first, to be chance.
bool has_onset(const Profile& profile, const std::vector<const Scope*>& spoilt) {
  constexpr double kExpectedBefore = 10;
  size_t onset = Sightings::kTimeSlices;
  for (const Scope* scope : spoilt) {
    const std::vector<double>& timeline = scope->with(Sign::kNan).timeline;
    const auto first = std::ranges::find_if(timeline, [](double weight) { return weight > 0; });
    onset = std::min<size_t>(onset, first - timeline.begin());
  }
  double expected = 0;
  for (const Scope* scope : spoilt) {
    const Sightings& looked = scope->with(Sign::kNumbers);
    if (looked.timeline.size() < onset) continue;
    const double before = std::accumulate(looked.timeline.data(), &looked.timeline[0] + onset, 0.0);
    expected += static_cast<double>(scope->with(Sign::kNan).samples) *
                ratio_of(before, looked.weight - before);
  }
  return profile.last_time > profile.first_time && expected >= kExpectedBefore;
}

// The earliest sighting is the next best thing where none was seen being made.
std::optional<Finding> first_seen(const Profile& profile, const std::vector<const Scope*>& spoilt) {
  if (!has_onset(profile, spoilt)) return std::nullopt;
  const Case c(profile, *std::ranges::min(spoilt, {}, [](const Scope* scope) {
                 return scope->with(Sign::kNan).first_time;
               }));
  const Instructions carriers = c.select([](const InstructionReport& one) {
    return one.values.nan.matching_samples != 0 && !one.circumstances.may_be_dropped &&
           one.operation != Operation::kCompare;
  });
  if (carriers.empty()) return std::nullopt;
  const Figure& figure = carriers[0]->values.nan;
  Finding found = c.finding(Finding::Kind::kNanOrigin, *carriers[0], carriers.size(),
                            figure.share() * c.weight_of_blocks(carriers), Sign::kNan);
  found.origin = Origin::kFirstSeen;
  found.share = figure.share();
  found.samples = figure.samples;
  found.gain = found.stake;
  return found;
}

void origins_of_event(const Profile& profile, size_t event, std::vector<Finding>& findings) {
  std::vector<const Scope*> spoilt;
  uint64_t samples = 0;
  for (const Scope& scope : profile.scopes) {
    if (profile.functions[scope.function].event != event || scope.with(Sign::kNan).samples == 0) {
      continue;
    }
    spoilt.push_back(&scope);
    samples += scope.with(Sign::kNan).samples;
  }
  if (samples < kFewestNanSamples) return;

  bool explained = false;
  for (const Scope* scope : spoilt) {
    const auto found = origin_in(Case(profile, *scope));
    if (!found) continue;
    explained = true;
    bool said = false;
    for (Finding& other : findings) {
      if (other.kind != Finding::Kind::kNonFinite ||
          !std::ranges::binary_search(scope->instructions, other.instruction)) {
        continue;
      }
      other.origin = found->origin;
      said = true;
    }
    // A guess is worth a finding of its own only if it tells this loop from others with NaNs.
    if (found->origin != Origin::kLikely || spoilt.size() > 1 || !said) findings.push_back(*found);
  }
  if (explained) return;
  if (auto found = first_seen(profile, spoilt)) findings.push_back(std::move(*found));
}

}  // namespace

void nan_origins(const Profile& profile, std::vector<Finding>& findings) {
  // Traps have found every origin, and exactly.
  const bool trapped = std::ranges::any_of(findings, [](const Finding& found) {
    return found.kind == Finding::Kind::kNanOrigin && found.origin == Origin::kTrapped;
  });
  for (const EventReport& event : profile.events) {
    if (!event.is_trap && !trapped) origins_of_event(profile, event.event, findings);
  }
}

void traps(const Profile& profile, std::vector<Finding>& findings) {
  for (const Scope& scope : profile.scopes) {
    const Case c(profile, scope);
    for (const InstructionReport* at :
         c.select([](const InstructionReport& one) { return one.circumstances.traps != 0; })) {
      // A comparison or a conversion to an integer objects to a NaN, but makes none.
      const bool makes_floats = at->operation != Operation::kCompare &&
                                (at->code != InstructionReport::Code::kDecoded ||
                                 std::ranges::any_of(at->operands, [](const Operand& operand) {
                                   return is_float(operand, Operand::Role::kResult);
                                 }));
      const unsigned causes = at->circumstances.trap_causes;
      const bool spoils = makes_floats && (causes & (kFpInvalid | kFpDivide | kFpOverflow)) != 0;
      if (!spoils && (causes & (kFpDenormal | kFpUnderflow)) == 0) continue;
      Finding& found = findings.emplace_back(
          c.finding(spoils ? Finding::Kind::kNanOrigin : Finding::Kind::kDenormals, *at, 1,
                    scope.weight, Sign::kAny));
      found.origin = Origin::kTrapped;
      found.stake = 0;
      found.share = spoils ? std::max(at->circumstances.nan_made.share(),
                                      at->circumstances.infinity_made.share())
                           : at->values.denormal.share();
    }
  }
}

}  // namespace perfregs::detail::rules
