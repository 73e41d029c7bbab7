// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/collector.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <stdexcept>

namespace perfregs {
namespace {

constexpr size_t kFirstSlots = 1 << 12;

template <typename T, typename Value>
bool contains(const std::vector<T>& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

// "cycles" names "cycles:pp" and "cpu_core/cycles/pp" too, and "probe_app:f" only that probe.
bool names_event(const std::string& wanted, const std::string& name) {
  const size_t pmu_end = name.find('/');
  for (const size_t start : {size_t{0}, pmu_end == std::string::npos ? 0 : pmu_end + 1}) {
    if (strncasecmp(&name[start], wanted.c_str(), wanted.size()) != 0) continue;
    const char next = name[start + wanted.size()];
    if (next == '\0' || next == ':' || next == '/' || next == ',') return true;
  }
  return false;
}

std::vector<char> select_events(std::span<const Event> events,
                                const std::vector<std::string>& wanted) {
  std::vector<char> selected(events.size(), wanted.empty() ? 1 : 0);
  for (const std::string& name : wanted) {
    std::string known;
    bool found = false;
    for (const Event& event : events) {
      known += (known.empty() ? "" : ", ") + event.name;
      if (!names_event(name, event.name)) continue;
      selected[event.index] = 1;
      found = true;
    }
    if (!found) {
      throw std::invalid_argument(
          fmt::format("the recording has no event '{}'; it has: {}", name, known));
    }
  }
  return selected;
}

// Notes what the event would have had to ask for to show this site's operands.
void note_lacking(const Site& site, const Event& event, EventReport& report) {
  bool gprs = false;
  bool vectors = false;
  bool masks = false;
  for (const Watch& watch : site.operands()) {
    const RegisterUse& use = watch.use;
    if (!use.visible()) continue;
    const auto lacks = [&](uint64_t recorded) { return (recorded >> use.number & 1) == 0; };
    if (use.file == RegisterFile::kGpr) {
      gprs |= lacks(event.intr.gprs | event.user.gprs);
    } else if (use.file == RegisterFile::kPredicate) {
      masks |= lacks(event.intr.predicates | event.user.predicates);
    } else {
      const unsigned qwords = (use.bytes() + 7) / 8;
      const auto fitting = [&](const RegisterSet& set) {
        return set.vector_qwords >= qwords ? set.vectors : 0;
      };
      if (!lacks(fitting(event.intr) | fitting(event.user))) continue;
      vectors = true;
      // perf records the registers from 16 up only as part of "zmm".
      report.vector_qwords_needed =
          std::max({report.vector_qwords_needed, std::bit_ceil(qwords), use.number < 16 ? 2U : 8U});
    }
  }
  if (gprs) report.lacking_gprs += site.samples();
  if (vectors) report.lacking_vectors += site.samples();
  if (masks) report.lacking_masks += site.samples();
}

void operator+=(EventReport& sum, const EventReport& more) {
  sum.samples += more.samples;
  sum.undecodable += more.undecodable;
  sum.kernel += more.kernel;
  sum.lacking_gprs += more.lacking_gprs;
  sum.lacking_vectors += more.lacking_vectors;
  sum.lacking_masks += more.lacking_masks;
  sum.vector_qwords_needed = std::max(sum.vector_qwords_needed, more.vector_qwords_needed);
  sum.gprs += more.gprs;
  sum.vectors += more.vectors;
}

}  // namespace

void Sums::add(const Site& site, const Event& event) {
  if (site.excluded()) return;
  functions[FunctionKey::of(site)] += site.usage();

  EventReport& report = events[event.index];
  report.samples += site.samples();
  const Binary* binary = site.key().location.binary;
  if (binary != nullptr && binary->in_kernel()) report.kernel += site.samples();
  if (site.code_status() == InstructionReport::Code::kUndecodable) {
    report.undecodable += site.samples();
  }
  note_lacking(site, event, report);
}

Collector::Collector(const Recording& recording, const Machine& machine, const Filters& filters,
                     size_t budget)
    : recording_(recording),
      machine_(machine),
      filters_(filters),
      event_passes_(select_events(recording.events(), filters.events)),
      is_amd_(recording.metadata().cpuid.starts_with("AuthenticAMD")),
      budget_(budget),
      locator_(machine),
      slots_(kFirstSlots) {
  sums_.events.resize(recording.events().size());
}

bool Collector::passes(const Sample& sample) const {
  return event_passes_[sample.event->index] != 0 &&
         (filters_.pids.empty() || contains(filters_.pids, sample.pid)) &&
         (filters_.comms.empty() ||
          contains(filters_.comms, machine_.comm(sample.tid, sample.moment)));
}

bool Collector::passes(const Location& location) const {
  Binary* binary = location.binary;
  if (binary == nullptr) return filters_.binaries.empty() && filters_.functions.empty();
  if (!filters_.binaries.empty() && !contains(filters_.binaries, binary->path()) &&
      !contains(filters_.binaries, binary->name())) {
    return false;
  }
  if (filters_.functions.empty()) return true;
  const FunctionSymbol* function = binary->function_at(binary->address_of(location.position));
  return function != nullptr && (contains(filters_.functions, binary->name_of(*function)) ||
                                 contains(filters_.functions, function->raw_name));
}

void Collector::add(const Sample& sample) {
  if (!passes(sample)) return;
  const SiteKey key{locator_.locate(sample), static_cast<uint32_t>(sample.event->index),
                    sample.exact_ip};
  Site* site = slot_for(key).get();
  if (site == nullptr) [[unlikely]] {
    if (cost_ > budget_) evict_cold_sites();
    site = &insert(passes(key.location)
                       ? std::make_unique<Site>(key, sample, recording_.metadata().arch)
                       : std::make_unique<Site>(key));
  }

  const SampledState state(sample, is_amd_);
  site->add(state);
  if (site->excluded()) return;
  EventReport& event = sums_.events[key.event];
  count(event.gprs, state.gprs());
  count(event.vectors, state.vectors());
}

std::unique_ptr<Site>& Collector::slot_for(const SiteKey& key) {
  const uint64_t mixed = key.location.position + reinterpret_cast<uintptr_t>(key.location.binary) +
                         (uint64_t{key.event} << 24);
  const size_t mask = slots_.size() - 1;
  size_t slot = (mixed * 0x9e3779b97f4a7c15) >> 40 & mask;  // 2^64 over the golden ratio
  while (slots_[slot] && slots_[slot]->key() != key) slot = (slot + 1) & mask;
  return slots_[slot];
}

Site& Collector::insert(std::unique_ptr<Site> site) {
  if (++count_ > slots_.size() / 2) rebuild(slots_.size() * 4);
  cost_ += site->cost();
  auto& slot = slot_for(site->key());
  slot = std::move(site);
  return *slot;
}

void Collector::rebuild(size_t slots) {
  std::vector<std::unique_ptr<Site>> old(slots);
  old.swap(slots_);
  for (auto& site : old) {
    if (site) slot_for(site->key()).swap(site);
  }
}

void Collector::evict_cold_sites() {
  std::vector<std::unique_ptr<Site>*> used;
  for (auto& slot : slots_) {
    if (slot) used.push_back(&slot);
  }
  const auto middle = used.begin() + static_cast<ptrdiff_t>(used.size() / 2);
  std::ranges::nth_element(used, middle, {}, [](auto* slot) { return (*slot)->samples(); });
  for (auto* slot : std::span(used.begin(), middle)) {
    const Site& site = **slot;
    sums_.add(site, recording_.events()[site.key().event]);
    cost_ -= site.cost();
    --count_;
    slot->reset();
  }
  rebuild(slots_.size());
}

void Collector::merge(Collector& other) {
  for (auto& site : other.slots_) {
    if (!site) continue;
    if (Site* same = slot_for(site->key()).get()) {
      same->merge(*site);
      site.reset();
    } else {
      insert(std::move(site));
    }
  }
  for (const auto& [key, usage] : other.sums_.functions) sums_.functions[key] += usage;
  for (size_t n = 0; n < sums_.events.size(); ++n) sums_.events[n] += other.sums_.events[n];
}

Collector::Result Collector::finish() {
  Result result;
  for (auto& site : slots_) {
    if (!site || site->excluded()) continue;
    sums_.add(*site, recording_.events()[site->key().event]);
    result.sites.push_back(std::move(site));
  }
  result.sums = std::move(sums_);
  return result;
}

}  // namespace perfregs
