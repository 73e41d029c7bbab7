// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/selection.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <stdexcept>

namespace perfregs::detail {
namespace {

template <typename T, typename Value>
bool contains(const std::vector<T>& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

// "cycles" names "cycles:pp" and "cpu_core/cycles/pp" too, "cpu_core/cycles/" only the latter, and
// "probe_app:f" only that probe.
bool names_event(const std::string& wanted, const std::string& name) {
  const size_t pmu_end = name.find('/');
  for (const size_t start : {size_t{0}, pmu_end == std::string::npos ? 0 : pmu_end + 1}) {
    if (strncasecmp(&name[start], wanted.c_str(), wanted.size()) != 0) continue;
    if (wanted.ends_with('/')) return true;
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

}  // namespace

Selection::Selection(const Filters& filters, std::span<const Event> events, const Machine& machine)
    : filters_(filters),
      machine_(machine),
      events_(select_events(events, filters.events)),
      any_task_(filters.pids.empty() && filters.comms.empty() && filters.times.empty()) {
  for (const Event& event : events) {
    if (filters.times.empty() || event.samples == 0 || event.has(Field::kTime)) continue;
    throw std::invalid_argument(
        fmt::format("the samples of {} have no times; record with perf record -T", event.name));
  }
}

bool Selection::has_task(const Sample& sample) const {
  const auto covers = [&](const TimeRange& range) {
    return sample.time >= range.first && sample.time <= range.last;
  };
  return (filters_.times.empty() || std::ranges::any_of(filters_.times, covers)) &&
         (filters_.pids.empty() || contains(filters_.pids, sample.pid)) &&
         (filters_.comms.empty() ||
          contains(filters_.comms, machine_.comm(sample.tid, sample.moment)));
}

bool Selection::has(const Location& location) const {
  Binary* binary = location.binary;
  if (binary == nullptr) return has_every_location();
  if (!filters_.binaries.empty() && !contains(filters_.binaries, binary->path()) &&
      !contains(filters_.binaries, binary->name())) {
    return false;
  }
  if (filters_.functions.empty()) return true;
  const FunctionSymbol* function = binary->function_at(binary->address_of(location.position));
  return function != nullptr && (contains(filters_.functions, binary->name_of(*function)) ||
                                 contains(filters_.functions, function->raw_name));
}

}  // namespace perfregs::detail
