// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rule about threads that treat denormals otherwise than their program expects.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/rules/rules.h"

namespace perfregs::detail::rules {
namespace {

using Spells = std::vector<const FlushSpell*>;

// A thread with fewer samples in floating-point code has no mode that matters.
constexpr uint64_t kFewestFloatSamples = 5;

bool flushes(const FlushSpell& spell) { return spell.flush_to_zero || spell.denormals_are_zero; }

// `odd` are the spells that the finding is about.
Finding finding_about(const Profile& profile, const Spells& odd) {
  const FlushSpell& heaviest = *std::ranges::max(odd, {}, &FlushSpell::weight);
  const EventReport& event = profile.event(heaviest.event);
  Finding found;
  found.kind = Finding::Kind::kFlushMode;
  found.instruction = heaviest.instruction;
  found.instructions = 1;
  found.seen.first_time = UINT64_MAX;
  for (const FlushSpell* spell : odd) {
    found.seen.samples += spell->samples;
    found.seen.weight += spell->weight;
    found.seen.first_time = std::min(found.seen.first_time, spell->first_time);
    found.seen.last_time = std::max(found.seen.last_time, spell->last_time);
  }
  for (const FlushSpell& spell : profile.flush_spells) {
    if (spell.event == event.event && flushes(spell)) found.share += spell.weight / event.weight;
  }
  found.samples = event.samples;
  found.at_stake = found.seen.samples;
  found.stake = ratio_of(found.seen.weight, event.weight);
  // It changes results more than speed, but it is cheap to mend.
  found.gain = 0.5 * found.stake;
  return found;
}

}  // namespace

void flush_modes(const Profile& profile, std::vector<Finding>& findings) {
  using Process = std::tuple<size_t, size_t, int32_t>;
  std::map<std::pair<size_t, std::string>, Spells> by_library;
  std::set<Process> explained;
  // For each thread, the mode that it did most of its arithmetic in.
  std::map<Process, std::map<int32_t, const FlushSpell*>> threads;
  for (const FlushSpell& spell : profile.flush_spells) {
    const Process process{spell.event, spell.recording, spell.pid};
    if (!spell.library.empty()) {
      by_library[{spell.event, spell.library}].push_back(&spell);
      explained.insert(process);
    }
    if (spell.float_samples < kFewestFloatSamples) continue;
    const FlushSpell*& main = threads[process].try_emplace(spell.tid, &spell).first->second;
    if (spell.float_samples > main->float_samples) main = &spell;
  }
  for (const auto& [key, spells] : by_library) {
    findings.emplace_back(finding_about(profile, spells)).library = key.second;
  }

  // For each event, the threads that lag behind a sibling, and how many threads flush more.
  std::map<size_t, std::pair<Spells, size_t>> split;
  const auto level = [](const FlushSpell* spell) {
    return (spell->flush_to_zero ? 2 : 0) + (spell->denormals_are_zero ? 1 : 0);
  };
  for (const auto& [process, modes] : threads) {
    int highest = 0;
    for (const auto& [tid, spell] : modes) highest = std::max(highest, level(spell));
    Spells lagging;
    for (const auto& [tid, spell] : modes) {
      if (level(spell) != highest) lagging.push_back(spell);
    }
    if (lagging.empty() || explained.contains(process)) continue;
    auto& [others, flushing] = split[std::get<0>(process)];
    others.insert(others.end(), lagging.begin(), lagging.end());
    flushing += modes.size() - lagging.size();
  }
  for (const auto& [event, sides] : split) {
    Finding& found = findings.emplace_back(finding_about(profile, sides.first));
    found.other_threads = sides.first.size();
    found.flushing_threads = sides.second;
  }
}

}  // namespace perfregs::detail::rules
