// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfregs/analysis.h"

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "analysis/collector.h"
#include "analysis/describe.h"
#include "analysis/findings.h"

namespace perfregs {
namespace {

// For all threads together, in the units of Site::cost(): 128 MiB at the very worst.
constexpr size_t kSiteBudget = 1 << 18;

Collector::Result collect(Recording& recording, const Machine& machine, const Filters& filters) {
  const unsigned threads = default_threads();
  std::deque<Collector> collectors;
  for (unsigned n = 0; n < threads; ++n) {
    collectors.emplace_back(recording, machine, filters, kSiteBudget / threads);
  }
  recording.for_each_batch(threads, [&](Batch& batch) {
    Collector& collector = collectors[batch.thread()];
    while (const Sample* sample = batch.next()) collector.add(*sample);
  });
  for (unsigned n = 1; n < threads; ++n) collectors[0].merge(collectors[n]);
  return collectors[0].finish();
}

// A function or a site, with what ranks it.
template <typename Subject>
struct Ranked {
  Subject subject;
  uint32_t event;
  uint64_t at_stake;
  uint64_t samples;
  const Binary* binary;
  uint64_t address;

  // Ties go by place, so that the order does not depend on threads and pointers.
  bool operator<(const Ranked& other) const {
    if (at_stake != other.at_stake) return at_stake > other.at_stake;
    if (samples != other.samples) return samples > other.samples;
    const auto place = [](const Ranked& r) {
      const std::string_view path = r.binary != nullptr ? r.binary->path() : std::string_view();
      return std::tuple(r.event, r.address, path);
    };
    return place(*this) < place(other);
  }
};

// Sorts, and keeps the first `limit` of each event as well as any that `must_stay`.
template <typename Subject, typename Predicate>
void rank(std::vector<Ranked<Subject>>& rows, size_t limit, Predicate must_stay) {
  std::sort(rows.begin(), rows.end());
  if (limit == 0) return;
  std::unordered_map<uint32_t, size_t> shown;
  std::erase_if(rows,
                [&](const auto& row) { return ++shown[row.event] > limit && !must_stay(row); });
}

class Assembler {
 public:
  Assembler(const Recording& recording, const AnalysisOptions& options, Collector::Result collected)
      : events_(recording.events()),
        options_(options),
        collected_(std::move(collected)),
        findings_(find_troubles(collected_.sites, collected_.sums, events_)) {
    for (const SiteFinding& found : findings_) {
      for (const Stake& stake : found.stakes) {
        uint64_t& at_stake = stakes_[stake.site];
        at_stake = std::max(at_stake, stake.samples);
      }
      shown_at_[found.stakes.front().site] = 0;
    }
  }

  Report assemble() {
    add_events();
    add_functions();
    add_instructions();
    add_findings();
    return std::move(report_);
  }

 private:
  void add_events() {
    for (const Event& event : events_) {
      EventReport summary = collected_.sums.events[event.index];
      summary.event = event.index;
      if (summary.samples != 0) report_.events.push_back(summary);
    }
  }

  void add_functions() {
    auto& functions = collected_.sums.functions;
    for (const auto& [site, at_stake] : stakes_) {
      Usage& usage = functions[FunctionKey::of(*site)];
      usage.at_stake = std::min(usage.at_stake + at_stake, usage.samples);
    }
    std::vector<Ranked<FunctionKey>> rows;
    rows.reserve(functions.size());
    for (const auto& [key, usage] : functions) {
      rows.push_back({key, key.event, usage.at_stake, usage.samples, key.binary,
                      key.symbol != nullptr ? key.symbol->start : 0});
    }
    rank(rows, options_.limit, [](const auto&) { return false; });
    for (const auto& row : rows) {
      report_.functions.push_back(
          describe_function(row.subject, functions[row.subject], options_.source_lines));
    }
  }

  void add_instructions() {
    std::vector<Ranked<const Site*>> rows;
    rows.reserve(collected_.sites.size());
    for (const auto& site : collected_.sites) {
      const auto stake = stakes_.find(site.get());
      rows.push_back({site.get(), site->key().event, stake != stakes_.end() ? stake->second : 0,
                      site->samples(), site->key().location.binary, site->address()});
    }
    rank(rows, options_.limit, [&](const auto& row) { return shown_at_.contains(row.subject); });
    for (const auto& row : rows) {
      const auto shown = shown_at_.find(row.subject);
      if (shown != shown_at_.end()) shown->second = report_.instructions.size();
      report_.instructions.push_back(
          describe_instruction(*row.subject, events_[row.event], options_.source_lines));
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

  std::span<const Event> events_;
  const AnalysisOptions& options_;
  Collector::Result collected_;
  std::vector<SiteFinding> findings_;
  std::unordered_map<const Site*, uint64_t> stakes_;
  // Where each finding's worst site is in the report.
  std::unordered_map<const Site*, size_t> shown_at_;
  Report report_;
};

}  // namespace

Report analyze(Recording& recording, const AnalysisOptions& options) {
  const Machine machine(recording, options.symbols);
  Report report =
      Assembler(recording, options, collect(recording, machine, options.filters)).assemble();
  report.binaries = machine.problems();
  return report;
}

}  // namespace perfregs
