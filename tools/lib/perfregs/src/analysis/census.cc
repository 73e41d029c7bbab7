// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/census.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

#include "analysis/sampled_state.h"
#include "analysis/sums.h"
#include "reader/format.h"
#include "reader/parallel.h"
#include "reader/walk.h"

namespace perfregs::detail {
namespace {

// A thread that has met so many addresses hands them in, which bounds its memory.
constexpr size_t kMostCounters = 1 << 17;

// A radix sort, since a large program is sampled at 100,000 addresses.
void sort_by_position(std::vector<Count>& counts) {
  constexpr unsigned kDigitBits = 11;
  constexpr size_t kDigits = 1 << kDigitBits;
  if (counts.size() < kDigits)
    return static_cast<void>(std::ranges::sort(counts, {}, &Count::position));
  uint64_t varying = 0;
  for (const Count& count : counts) varying |= count.position ^ counts[0].position;
  std::vector<Count> sorted(counts.size());
  for (unsigned shift = 0; std::cmp_less(shift, std::bit_width(varying)); shift += kDigitBits) {
    const auto digit = [&](const Count& count) { return (count.position >> shift) % kDigits; };
    std::array<size_t, kDigits> places{};
    for (const Count& count : counts) ++places[digit(count)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const Count& count : counts) sorted[places[digit(count)]++] = count;
    counts.swap(sorted);
  }
}

// Both are sorted by position.
std::vector<Count> merged_counts(std::vector<Count> ours, const std::vector<Count>& theirs) {
  if (theirs.empty()) return ours;
  std::vector<Count> merged;
  merged.reserve(ours.size() + theirs.size());
  auto next = theirs.begin();
  for (Count count : ours) {
    for (; next != theirs.end() && next->position <= count.position; ++next) {
      if (next->position < count.position) {
        merged.push_back(*next);
      } else {
        count.samples += next->samples;
        count.weight += next->weight;
      }
    }
    merged.push_back(count);
  }
  merged.insert(merged.end(), next, theirs.end());
  return merged;
}

// What the threads have handed in.
struct Ledger {
  std::mutex mutex;
  std::map<Region, RegionCounts> regions;
  Census census;
};

// Aligned so that two threads share no cache line.
class alignas(64) CensusTaker {
 public:
  CensusTaker(const Input& input, Ledger& ledger)
      : input_(input),
        everywhere_(input.selection.has_every_location()),
        ledger_(ledger),
        locator_(input.machine) {
    events_.resize(ledger.census.events.size());
  }

  void add(const Sample& sample) {
    const uint32_t event = input_.events[sample.event->index];
    if (!input_.selection.has(event, sample)) return;
    const Location location = locator_.locate(sample);
    const Region region{location.binary, event, sample.exact_ip};
    if (last_ == nullptr || region != last_region_) {
      last_region_ = region;
      last_ = &tables_[region];
    }
    if (!everywhere_ && !is_selected(location)) return;

    // A large program's table does not fit in the cache. So the count waits for its line.
    last_->counters.prefetch(location.position);
    Pending& oldest = pending_[turn_++ % pending_.size()];
    settle(oldest);
    oldest = {last_, location.position, weight_of(sample)};

    const SampledState state(sample, input_.amd);
    count(events_[event].gprs, state.gprs());
    count(events_[event].vectors, state.vectors());
    times_ = {std::min(times_.first, sample.time), std::max(times_.last, sample.time)};
    shifts_ |= sample.ip ^ location.position;
    if (sample.moment <= last_->earliest.moment) note_earliest(sample);
    if (counters_ > kMostCounters) hand_in();
  }

  void hand_in() {
    for (Pending& pending : pending_) settle(std::exchange(pending, {}));
    for (auto& [region, table] : tables_) {
      std::vector<Count> counts = std::move(table.counters).entries();
      if (counts.empty()) continue;
      sort_by_position(counts);

      const std::lock_guard lock(ledger_.mutex);
      RegionCounts& all = ledger_.regions[region];
      counts = merged_counts(std::move(counts), all.counts);
      if (earliness(table.earliest) <= earliness(all)) all = table.earliest;
      all.counts = std::move(counts);
    }
    tables_.clear();
    last_ = nullptr;
    counters_ = 0;

    const std::lock_guard lock(ledger_.mutex);
    Census& census = ledger_.census;
    for (size_t n = 0; n < events_.size(); ++n) {
      census.events[n].gprs += std::exchange(events_[n].gprs, {});
      census.events[n].vectors += std::exchange(events_[n].vectors, {});
    }
    census.page_aligned &= shifts_ % kPageBytes == 0;
    census.times = {std::min(census.times.first, times_.first),
                    std::max(census.times.last, times_.last)};
  }

 private:
  struct Choice {
    uint64_t position = 0;
    std::optional<bool> selected;

    bool used() const { return selected.has_value(); }
  };
  struct Table {
    PositionTable<Count> counters;
    PositionTable<Choice> choices;
    RegionCounts earliest;  // without counts
  };
  struct Pending {
    Table* table = nullptr;
    uint64_t position = 0;
    double weight = 0;
  };
  // Aligned as the taker is, since every sample writes here.
  struct alignas(64) Coverages {
    Coverage gprs;
    Coverage vectors;
  };

  static std::tuple<uint64_t, int32_t, bool> earliness(const RegionCounts& counts) {
    return {counts.moment, counts.pid, counts.is_64_bit};
  }

  bool is_selected(const Location& location) {
    if (const Choice& known = last_->choices.find(location.position); known.used()) {
      return *known.selected;
    }
    ++counters_;
    return *last_->choices.insert({location.position, input_.selection.has(location)}).selected;
  }

  void settle(const Pending& pending) {
    if (pending.table == nullptr) return;
    PositionTable<Count>& counters = pending.table->counters;
    if (Count& known = counters.find(pending.position); known.used()) {
      ++known.samples;
      known.weight += pending.weight;
    } else {
      counters.insert({pending.position, 1, pending.weight});
      ++counters_;
    }
  }

  void note_earliest(const Sample& sample) {
    const unsigned abi = (sample.intr.collected() ? sample.intr : sample.user).abi();
    const RegionCounts here{
        .moment = sample.moment, .pid = sample.pid, .is_64_bit = (abi & kRegsAbi32) == 0};
    if (earliness(here) < earliness(last_->earliest)) last_->earliest = here;
  }

  const Input& input_;
  bool everywhere_;
  Ledger& ledger_;
  Locator locator_;
  std::map<Region, Table> tables_;
  Region last_region_;
  Table* last_ = nullptr;
  std::array<Pending, 16> pending_;
  size_t turn_ = 0;
  size_t counters_ = 0;
  uint64_t shifts_ = 0;  // the bits in which some position differed from its IP
  std::vector<Coverages> events_;
  TimeRange times_{UINT64_MAX, 0};
};

}  // namespace

Census take_census(const Inputs& inputs) {
  Ledger ledger;
  Census& census = ledger.census;
  census.events.resize(inputs.events().size());
  const unsigned threads = inputs.threads();
  for (size_t number = 0; number < inputs.list().size(); ++number) {
    const Input& input = inputs.list()[number];
    std::deque<CensusTaker> takers;
    for (unsigned n = 0; n < threads; ++n) takers.emplace_back(input, ledger);
    input.recording.for_each_batch(threads, [&](Batch& batch) {
      CensusTaker& taker = takers[batch.thread()];
      while (const Sample* sample = batch.next()) taker.add(*sample);
    });
    in_parallel(threads, threads, [&](size_t n) { takers[n].hand_in(); });
    for (auto& [region, counts] : ledger.regions) {
      counts.region = region;
      counts.input = number;
      census.regions.push_back(std::move(counts));
    }
    ledger.regions.clear();
  }

  std::ranges::sort(census.regions, {}, [](const RegionCounts& counts) {
    const Region& region = counts.region;
    const std::string_view path =
        region.binary != nullptr ? region.binary->path() : std::string_view();
    return std::tuple(region.event, path, counts.input, counts.moment, counts.pid, region.after);
  });
  for (const RegionCounts& counts : census.regions) {
    EventReport& event = census.events[counts.region.event];
    for (const Count& count : counts.counts) {
      event.samples += count.samples;
      event.weight += count.weight;
    }
  }
  return std::move(census);
}

}  // namespace perfregs::detail
