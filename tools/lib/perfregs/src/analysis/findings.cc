// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/findings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/describe.h"

namespace perfregs {
namespace {

using Trouble = Finding::Kind;

// Fewer samples than this on the worst instruction prove nothing.
constexpr uint64_t kFewestSamples = 30;

// What makes one instruction suspect.
constexpr double kOddValueSamples = 0.01;  // of its samples have a denormal, NaN or infinity
constexpr double kZeroLanes = 0.5;
constexpr double kSparseMask = 0.5;
constexpr double kInvariant = 0.9;
// A constant argument matters only if the calls are so frequent that the entry itself is hot.
constexpr double kHotEntry = 0.01;
// Of a function's floating-point arithmetic. Less is the remainder loop of vector code.
constexpr double kMostlyScalar = 0.75;

// The share of its event's samples that a finding must have at stake. It is low because the loads,
// stores and jumps around an instruction are not counted. But all programs have scalar arithmetic.
double least_stake(Trouble kind) { return kind == Trouble::kScalar ? 0.05 : 0.01; }

double ratio(uint64_t part, uint64_t whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// Gathers the suspicions against one function's instructions.
class Inquiry {
 public:
  Inquiry(const Event& event, uint64_t event_samples, uint64_t function_samples)
      : event_(event), event_samples_(event_samples), function_samples_(function_samples) {}

  void examine(const Site& site) {
    if (site.traits().lanes != 0) examine_lanes(site);
    if (site.traits().operation == Operation::kDivide) examine_divisor(site);
    if (site.samples() >= kFewestSamples && ratio(site.samples(), event_samples_) >= kHotEntry) {
      examine_arguments(site);
    }
  }

  void conclude(std::vector<SiteFinding>& findings) {
    for (auto& [subject, suspicions] : cases_) {
      std::ranges::sort(suspicions, {}, [](const Suspicion& suspicion) {
        // The instructions of one loop tie but for chance. Then a product is the one to look at.
        const Site& site = *suspicion.stake.site;
        const double weight = site.traits().operation == Operation::kMultiply ? 1.1 : 1;
        return std::tuple(-weight * static_cast<double>(suspicion.stake.samples), site.address());
      });
      const Suspicion& worst = suspicions.front();
      SiteFinding found;
      Finding& finding = found.finding;
      finding = {.kind = subject.first,
                 .instructions = suspicions.size(),
                 .share = worst.share,
                 .samples = worst.samples,
                 .operand = worst.operand};
      for (const Suspicion& suspicion : suspicions) {
        finding.at_stake += suspicion.stake.samples;
        found.stakes.push_back(suspicion.stake);
      }
      finding.at_stake = std::min(finding.at_stake, function_samples_);
      if (finding.kind == Trouble::kScalar) {
        finding.share = ratio(finding.at_stake, arithmetic_samples_);
        finding.samples = arithmetic_samples_;
        if (finding.share < kMostlyScalar) continue;
      }
      if (finding.samples >= kFewestSamples &&
          ratio(finding.at_stake, event_samples_) >= least_stake(finding.kind)) {
        findings.push_back(std::move(found));
      }
    }
  }

 private:
  struct Suspicion {
    Stake stake;
    double share = 0;
    uint64_t samples = 0;
    size_t operand = 0;
  };

  static uint64_t part_of(uint64_t samples, double share) {
    return std::llround(static_cast<double>(samples) * share);
  }

  // `affected` is the share of the site's samples that the trouble costs.
  void suspect(Trouble kind, const Site& site, double affected, double share, uint64_t samples,
               size_t operand = 0) {
    cases_[{kind, {}}].push_back(
        {{&site, part_of(site.samples(), affected)}, share, samples, operand});
  }

  void examine_lanes(const Site& site) {
    const InstructionTraits& traits = site.traits();
    const Usage usage = site.usage();
    const LaneValues& values = usage.values;

    // One denormal lane stalls the whole instruction, but not in half precision or a comparison.
    const bool is_half = std::ranges::any_of(site.operands(), [](const Watch& watch) {
      return watch.use.is_number && watch.use.type.bytes == 2;
    });
    const bool compares = traits.operation == Operation::kCompare;
    const double stalled = ratio(values.denormal.matching_samples, values.denormal.samples);
    if (stalled >= kOddValueSamples && !is_half && !compares) {
      suspect(Trouble::kDenormals, site, stalled, values.denormal.share(), values.denormal.samples);
    }

    // Infinity is the usual start of a search for the minimum.
    const double spoilt = std::min(1.0, values.nan.share() + values.infinite.share());
    if (spoilt >= kOddValueSamples && !compares) {
      suspect(Trouble::kNonFinite, site, spoilt, spoilt, values.nan.samples);
    }

    // Zeros are everyday fare for comparisons, moves and integer sums.
    const bool needs_no_zeros =
        traits.operation == Operation::kMultiply || traits.operation == Operation::kAdd;
    if (needs_no_zeros && values.zero.share() >= kZeroLanes) {
      suspect(Trouble::kZeroLanes, site, values.zero.share(), values.zero.share(),
              values.zero.samples);
    }

    if (usage.mask.samples != 0 && traits.lanes > 1 && usage.mask.share() <= kSparseMask) {
      suspect(Trouble::kSparseMask, site, 1 - usage.mask.share(), usage.mask.share(),
              usage.mask.samples);
    }

    if (!traits.float_arithmetic) return;
    arithmetic_samples_ += site.samples();
    if (traits.width == Width::kScalar) suspect(Trouble::kScalar, site, 1, 1, site.samples());
  }

  void examine_divisor(const Site& site) {
    const auto operands = site.operands();
    for (size_t n = 0; n < operands.size(); ++n) {
      if (!operands[n].use.is_divisor || operands[n].counter.samples() < kFewestSamples) continue;
      const ValueProfile profile = operands[n].counter.profile();
      if (profile.invariance() < kInvariant) continue;
      suspect(Trouble::kConstantDivisor, site, profile.invariance(), profile.invariance(),
              profile.samples, n);
    }
  }

  // Only for what DWARF calls a number: unused registers are constant too, and so are pointers.
  void examine_arguments(const Site& site) {
    if (site.others().empty() || site.others()[0].use.role != Operand::Role::kArgument) return;
    const std::vector<Operand> arguments = describe_arguments(site, event_);
    for (size_t n = 0; n < arguments.size(); ++n) {
      const Operand& argument = arguments[n];
      const double share = argument.profile.invariance();
      if (argument.parameter.empty() || argument.type.kind == ElementType::Kind::kBits ||
          share < kInvariant) {
        continue;
      }
      // Where the callee's own entry shows the same, that says it for all callers.
      const uint64_t stake = part_of(site.is_entry() ? function_samples_ : site.samples(), share);
      cases_[{Trouble::kConstantArgument, {site.address(), n}}].push_back(
          {{&site, stake}, share, argument.profile.samples, n});
    }
  }

  const Event& event_;
  uint64_t event_samples_;
  uint64_t function_samples_;
  uint64_t arithmetic_samples_ = 0;
  // Each constant argument, told by its site and its index, is a case of its own.
  std::map<std::pair<Trouble, std::pair<uint64_t, size_t>>, std::vector<Suspicion>> cases_;
};

// A constant that was found at a function's entry needs no mention at its calls.
void drop_repeats(std::vector<SiteFinding>& findings) {
  const auto subject = [](const SiteFinding& found) {
    const Site& site = *found.stakes.front().site;
    const bool is_call = site.call_target() != 0 && !site.is_entry();
    return std::tuple(site.key().region.event, site.key().region.binary,
                      is_call ? site.call_target() : site.address(), found.finding.operand);
  };
  std::vector<decltype(subject(findings.front()))> at_entries;
  for (const SiteFinding& found : findings) {
    if (found.finding.kind == Trouble::kConstantArgument && found.stakes.front().site->is_entry()) {
      at_entries.push_back(subject(found));
    }
  }
  std::erase_if(findings, [&](const SiteFinding& found) {
    return found.finding.kind == Trouble::kConstantArgument &&
           !found.stakes.front().site->is_entry() &&
           std::ranges::find(at_entries, subject(found)) != at_entries.end();
  });
}

}  // namespace

std::vector<SiteFinding> find_troubles(const Census& census, std::span<const Event> events) {
  // No finding can come of a function with less than the least stake.
  std::map<FunctionKey, Inquiry> inquiries;
  for (const auto& [key, usage] : census.functions) {
    const uint64_t event_samples = census.events[key.event].samples;
    if (ratio(usage.samples, event_samples) < least_stake(Trouble::kDenormals)) continue;
    inquiries.try_emplace(key, events[key.event], event_samples, usage.samples);
  }
  for (const auto& [region, tallies] : census.tallies) {
    for (const Tally& tally : tallies) {
      if (!tally.site) continue;
      const auto inquiry = inquiries.find(FunctionKey::of(*tally.site));
      if (inquiry != inquiries.end()) inquiry->second.examine(*tally.site);
    }
  }

  std::vector<SiteFinding> findings;
  for (auto& [key, inquiry] : inquiries) inquiry.conclude(findings);
  drop_repeats(findings);
  return findings;
}

}  // namespace perfregs
