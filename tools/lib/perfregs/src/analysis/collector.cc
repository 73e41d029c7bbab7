// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/collector.h"

#include <algorithm>
#include <utility>

#include "analysis/sums.h"
#include "reader/format.h"

namespace perfregs {
namespace {

// So many instructions get a site at their first sample: all, unless the program is large.
constexpr size_t kFirstSites = 2048;
// The others need this fraction of the samples, which their value profiles then go without.
constexpr uint64_t kHotFraction = 8192;

}  // namespace

Collector::Counter& Collector::CounterTable::insert(uint64_t position, uint32_t state) {
  if (++used_ > slots_.size() / 2) {
    const std::vector<Counter> old = std::exchange(slots_, std::vector<Counter>(slots_.size() * 2));
    --shift_;
    for (const Counter& counter : old) {
      if (counter.state != Counter::kUnused) find(counter.position) = counter;
    }
  }
  return find(position) = {position, 0, state};
}

Collector::Collector(const Recording& recording, const Machine& machine, const Selection& selection,
                     size_t budget)
    : recording_(recording),
      selection_(selection),
      is_amd_(recording.metadata().cpuid.starts_with("AuthenticAMD")),
      budget_(budget),
      hot_(std::min<uint64_t>(recording.totals().samples / kHotFraction, INT32_MAX)),
      locator_(machine) {
  census_.events.resize(recording.events().size());
}

void Collector::add(const Sample& sample) {
  if (!selection_.has(sample)) return;
  const Location location = locator_.locate(sample);
  const Region region{location.binary, static_cast<uint32_t>(sample.event->index), sample.exact_ip};
  if (last_table_ == nullptr || region != last_region_) {
    last_region_ = region;
    last_table_ = &tables_[region];
  }
  const SiteKey key{region, location.position};
  Counter* counter = &last_table_->find(key.position);
  if (counter->state == Counter::kUnused) {
    counter = &last_table_->insert(key.position, first_state(key, *sample.event));
  }
  if (counter->state == Counter::kExcluded) return;

  const SampledState state(sample, is_amd_);
  EventReport& event = census_.events[region.event];
  count(event.gprs, state.gprs());
  count(event.vectors, state.vectors());

  if (counter->state == Counter::kPlain && counter->samples < hot_) {
    ++counter->samples;
    return;
  }
  if (counter->state < Counter::kFirstSite) add_site(*counter, key, sample);
  sites_[counter->state - Counter::kFirstSite]->add(state);
}

uint32_t Collector::first_state(const SiteKey& key, const Event& event) const {
  if (!selection_.has(Location{key.region.binary, key.position})) return Counter::kExcluded;
  if (sites_.size() < kFirstSites || is_probe(event)) return Counter::kWantsSite;

  const auto has_lanes = [](const RegisterSet& set) { return (set.vectors | set.predicates) != 0; };
  if (!has_lanes(event.intr) && !has_lanes(event.user)) return Counter::kPlain;
  const auto code = code_at(key);
  return code && glance_at(*code) == Glance::kMayUseVectors ? Counter::kWantsSite : Counter::kPlain;
}

void Collector::add_site(Counter& counter, const SiteKey& key, const Sample& sample) {
  if (cost_ > budget_) give_up_cold_sites();
  const bool is_64_bit =
      ((sample.intr.collected() ? sample.intr : sample.user).abi() & kRegsAbi32) == 0;
  sites_.push_back(
      std::make_unique<Site>(key, *sample.event, recording_.metadata().arch, is_64_bit));
  cost_ += sites_.back()->cost();
  counter.state = Counter::kFirstSite + sites_.size() - 1;
}

void Collector::give_up_cold_sites() {
  std::ranges::sort(sites_, std::greater(), [](const auto& site) { return site->samples(); });
  const size_t kept = sites_.size() / 2;
  for (size_t n = 0; n < sites_.size(); ++n) {
    const Site& site = *sites_[n];
    Counter& counter = tables_[site.key().region].find(site.key().position);
    if (n < kept) {
      counter.state = Counter::kFirstSite + n;
      continue;
    }
    counter.state = Counter::kWantsSite;
    counter.samples += site.samples();
    census_.functions[FunctionKey::of(site)] += site.register_usage();
    cost_ -= site.cost();
  }
  sites_.resize(kept);
}

Census Collector::finish() {
  for (auto& [region, table] : tables_) {
    const std::span<Counter> slots = table.slots();
    const auto end = std::remove_if(slots.begin(), slots.end(), [](const Counter& counter) {
      return counter.state <= Counter::kExcluded;
    });
    std::ranges::sort(slots.begin(), end, {}, &Counter::position);

    std::vector<Tally>& tallies = census_.tallies[region];
    tallies.reserve(end - slots.begin());
    for (const Counter& counter : std::span(slots.begin(), end)) {
      Tally& tally = tallies.emplace_back(Tally{counter.position, counter.samples, nullptr});
      if (counter.state < Counter::kFirstSite) continue;
      tally.site = std::move(sites_[counter.state - Counter::kFirstSite]);
      tally.samples += tally.site->samples();
    }
  }
  tables_.clear();
  return std::move(census_);
}

}  // namespace perfregs
