// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfregs/analysis.h"

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "analysis/collector.h"
#include "analysis/describe.h"
#include "analysis/findings.h"
#include "symbols/parallel.h"

namespace perfregs {
namespace {

// For all threads together, in the units of Site::cost(): 128 MiB at the very worst.
constexpr size_t kSiteBudget = 1 << 18;

Census take_census(Recording& recording, const Machine& machine, const Filters& filters) {
  const Selection selection(filters, recording.events(), machine);
  const unsigned threads = default_threads();
  std::deque<Collector> collectors;
  for (unsigned n = 0; n < threads; ++n) {
    collectors.emplace_back(recording, machine, selection, kSiteBudget / threads);
  }
  recording.for_each_batch(threads, [&](Batch& batch) {
    Collector& collector = collectors[batch.thread()];
    while (const Sample* sample = batch.next()) collector.add(*sample);
  });

  std::vector<Census> parts(threads);
  in_parallel(threads, threads, [&](size_t n) { parts[n] = collectors[n].finish(); });
  Census census = std::move(parts[0]);
  for (unsigned n = 1; n < threads; ++n) census.merge(std::move(parts[n]));
  census.sum_up(recording, threads);
  return census;
}

// A function or an instruction, with what ranks it.
template <typename Subject>
struct Ranked {
  Subject subject;
  uint32_t event;
  uint64_t at_stake;
  uint64_t samples;
  const Binary* binary;
  uint64_t order;  // within the binary

  // Ties go by place, so that the order does not depend on threads and pointers.
  bool operator<(const Ranked& other) const {
    if (at_stake != other.at_stake) return at_stake > other.at_stake;
    if (samples != other.samples) return samples > other.samples;
    const auto place = [](const Ranked& r) {
      const std::string_view path = r.binary != nullptr ? r.binary->path() : std::string_view();
      return std::tuple(r.event, r.order, path);
    };
    return place(*this) < place(other);
  }
};

// The best `limit` rows of each event, or all for 0, and any that must stay.
template <typename Subject>
class Ranking {
 public:
  explicit Ranking(const AnalysisOptions& options)
      : limit_(options.limit != 0 ? options.limit : SIZE_MAX), hot_only_(options.hot_only) {}

  void offer(const Ranked<Subject>& row, bool must_stay = false) {
    if (must_stay) rows_.push_back(row);
    auto& best = heaps_[row.event];
    if (best.size() == limit_) {
      if (!(row < best.front())) return;
      std::pop_heap(best.begin(), best.end());
      best.pop_back();
    }
    best.push_back(row);
    std::push_heap(best.begin(), best.end());
  }

  std::vector<Ranked<Subject>> rows() && {
    for (const auto& [event, best] : heaps_) {
      const uint64_t hottest = std::ranges::max(best, {}, &Ranked<Subject>::samples).samples;
      for (const Ranked<Subject>& row : best) {
        const bool cold = row.at_stake == 0 && row.samples * kColdFactor < hottest;
        if (!hot_only_ || !cold) rows_.push_back(row);
      }
    }
    std::sort(rows_.begin(), rows_.end());
    const auto same = [](const auto& a, const auto& b) { return a.subject == b.subject; };
    rows_.erase(std::unique(rows_.begin(), rows_.end(), same), rows_.end());
    return std::move(rows_);
  }

 private:
  static constexpr uint64_t kColdFactor = 100;

  size_t limit_;
  bool hot_only_;
  std::map<uint32_t, std::vector<Ranked<Subject>>> heaps_;  // the worst row in front
  std::vector<Ranked<Subject>> rows_;
};

class Assembler {
 public:
  Assembler(const Recording& recording, const AnalysisOptions& options, Census census)
      : recording_(recording),
        events_(recording.events()),
        options_(options),
        census_(std::move(census)),
        findings_(find_troubles(census_, events_)) {
    for (const SiteFinding& found : findings_) {
      for (const Stake& stake : found.stakes) {
        uint64_t& at_stake = stakes_[stake.site];
        at_stake = std::max(at_stake, stake.samples);
      }
      shown_at_[found.stakes.front().site] = 0;
    }
  }

  Report assemble(const Machine& machine) {
    add_events();
    add_binaries(machine.problems());
    add_functions();
    add_instructions();
    add_findings();
    return std::move(report_);
  }

 private:
  void add_events() {
    for (const Event& event : events_) {
      EventReport summary = census_.events[event.index];
      summary.event = event.index;
      if (summary.samples != 0) report_.events.push_back(summary);
    }
  }

  void add_binaries(const std::vector<BinaryProblem>& problems) {
    std::map<const Binary*, uint64_t> by_binary;
    for (const auto& [key, usage] : census_.functions) by_binary[key.binary] += usage.samples;
    std::map<std::pair<std::string, std::string>, uint64_t> by_problem;
    for (const auto& [binary, samples] : by_binary) {
      const auto problem = binary != nullptr ? binary->problem() : std::nullopt;
      if (problem) by_problem[{problem->path, problem->detail}] += samples;
    }

    for (const BinaryProblem& problem : problems) {
      const uint64_t samples = by_problem[{problem.path, problem.detail}];
      // A filter cannot find a function in a file that is unusable, so that file is still named.
      // The kernel's is nearly always missing, and is named only if nothing was found elsewhere.
      const bool may_hide_samples = problem.kind != BinaryProblem::Kind::kUnverified &&
                                    (problem.path.starts_with('/') || report_.events.empty());
      if (samples != 0 || may_hide_samples) report_.binaries.push_back({problem, samples});
    }
    std::ranges::stable_sort(report_.binaries, std::greater(), &BinaryReport::samples);
  }

  void add_functions() {
    auto& functions = census_.functions;
    for (const auto& [site, at_stake] : stakes_) {
      Usage& usage = functions[FunctionKey::of(*site)];
      usage.at_stake = std::min(usage.at_stake + at_stake, usage.samples);
    }
    Ranking<FunctionKey> ranking(options_);
    for (const auto& [key, usage] : functions) {
      ranking.offer({key, key.event, usage.at_stake, usage.samples, key.binary,
                     key.symbol != nullptr ? key.symbol->start : 0});
    }
    for (const auto& row : std::move(ranking).rows()) {
      report_.functions.push_back(
          describe_function(row.subject, functions[row.subject], options_.source_lines));
    }
  }

  void add_instructions() {
    Ranking<std::pair<const Region*, Tally*>> ranking(options_);
    for (auto& [region, tallies] : census_.tallies) {
      for (Tally& tally : tallies) {
        const auto stake = tally.site ? stakes_.find(tally.site.get()) : stakes_.end();
        const bool at_stake = stake != stakes_.end();
        ranking.offer({{&region, &tally},
                       region.event,
                       at_stake ? stake->second : 0,
                       tally.samples,
                       region.binary,
                       tally.position * 2 + (region.after ? 1 : 0)},
                      at_stake && shown_at_.contains(tally.site.get()));
      }
    }
    for (const auto& row : std::move(ranking).rows()) {
      const Site& site = site_of(*row.subject.second, *row.subject.first, recording_);
      const auto shown = shown_at_.find(&site);
      if (shown != shown_at_.end()) shown->second = report_.instructions.size();
      report_.instructions.push_back(
          describe_instruction(site, events_[row.event], options_.source_lines));
      report_.instructions.back().at_stake = row.at_stake;
    }
  }

  void add_findings() {
    for (SiteFinding& found : findings_) {
      found.finding.instruction = shown_at_[found.stakes.front().site];
      report_.findings.push_back(found.finding);
    }
    std::ranges::sort(report_.findings, {}, [](const Finding& f) {
      return std::tuple(-static_cast<int64_t>(f.at_stake), f.kind, f.instruction, f.operand);
    });
  }

  const Recording& recording_;
  std::span<const Event> events_;
  const AnalysisOptions& options_;
  Census census_;
  std::vector<SiteFinding> findings_;
  std::unordered_map<const Site*, uint64_t> stakes_;
  // Where each finding's worst site is in the report.
  std::unordered_map<const Site*, size_t> shown_at_;
  Report report_;
};

}  // namespace

Report analyze(Recording& recording, const AnalysisOptions& options) {
  const Machine machine(recording, options.symbols);
  return Assembler(recording, options, take_census(recording, machine, options.filters))
      .assemble(machine);
}

}  // namespace perfregs
