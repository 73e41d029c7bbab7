// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/observer.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <mutex>

#include "perfregs/recorder_data.h"
#include "reader/walk.h"

namespace perfregs::detail {
namespace {

// A thread that has evidence on so many instructions hands it in, which bounds its memory.
constexpr size_t kMostEvidence = 2048;

unsigned qwords_of(const RegisterUse& use) { return std::max((use.bytes() + 7) / 8, 1U); }

void add_sightings(Sightings& sum, const Sightings& more) {
  if (more.samples == 0) return;
  sum.first_time = sum.samples != 0 ? std::min(sum.first_time, more.first_time) : more.first_time;
  sum.last_time = std::max(sum.last_time, more.last_time);
  sum.samples += more.samples;
  sum.weight += more.weight;
  sum.timeline.resize(std::max(sum.timeline.size(), more.timeline.size()));
  for (size_t n = 0; n < more.timeline.size(); ++n) sum.timeline[n] += more.timeline[n];
}

void add_spell(Spell& sum, const Spell& more) {
  FlushSpell& counts = sum.counts;
  const uint64_t time = more.counts.first_time;
  counts.first_time = counts.samples != 0 ? std::min(counts.first_time, time) : time;
  counts.last_time = std::max(counts.last_time, more.counts.last_time);
  counts.samples += more.counts.samples;
  counts.float_samples += more.counts.float_samples;
  counts.weight += more.counts.weight;
  sum.first_moment = std::min(sum.first_moment, more.first_moment);
  sum.last_moment = std::max(sum.last_moment, more.last_moment);
  sum.node = std::min(sum.node, more.node);
}

// One thread's part of the pass. Aligned so that two threads share no cache line.
class alignas(64) Observer {
 public:
  Observer(const Input& input, size_t number, const Plan& plan, TimeRange times, Observations& all,
           std::mutex& mutex)
      : input_(input),
        number_(number),
        plan_(plan),
        first_time_(times.first),
        slice_(times.last > times.first ? (times.last - times.first) / Sightings::kTimeSlices + 1
                                        : 0),
        all_(all),
        mutex_(mutex),
        locator_(input.machine),
        evidence_(plan.nodes.size()),
        sightings_(plan.areas.size()) {}

  void add(const Sample& sample) {
    const uint32_t event = input_.events[sample.event->index];
    if (!input_.selection.has(event, sample)) return;
    const Location location = locator_.locate(sample);
    const Region region{location.binary, event, sample.exact_ip};
    if (region != last_region_) {
      last_region_ = region;
      const auto found = plan_.table_of.find(region);
      table_ = found != plan_.table_of.end() ? found->second : nullptr;
      has_flush_mode_ = records_flush_mode(*sample.event);
    }
    const Point* const point = table_ != nullptr ? table_->find(location.position).point : nullptr;
    const auto flush = has_flush_mode_ ? flush_mode_of(sample) : std::nullopt;
    if (flush) note_mode(sample, event, *flush, point);
    if (point != nullptr) observe(sample, *point, flush.value_or(FlushMode()));
  }

  // Value counters and call paths depend on the order of the samples. So they are fed from here,
  // one batch after another.
  void end_batch() {
    const uint64_t* value = values_.data();
    for (const LoggedValue& logged : value_log_) {
      all_.counters[logged.counter].add(logged.key, value, logged.weight);
      value += logged.qwords;
    }
    value_log_.clear();
    values_.clear();
    all_.calls.take(calls_);
  }

  void finish() {
    hand_in_evidence();
    for (size_t area = 0; area < sightings_.size(); ++area) {
      if (!sightings_[area]) continue;
      auto& sum = all_.sightings[area];
      if (!sum) sum = std::make_unique<AreaSightings>();
      for (size_t n = 0; n < kSigns; ++n) add_sightings((*sum)[n], (*sightings_[area])[n]);
    }
    for (const auto& [key, spell] : spells_) add_spell(all_.spells[key], spell);
  }

 private:
  struct LoggedValue {
    uint32_t counter;
    uint32_t qwords;  // in `values_`
    uint64_t key;
    double weight;
  };

  void observe(const Sample& sample, const Point& point, FlushMode flush) {
    const SampledState state(sample, input_.amd);
    const auto data = sample.raw.empty() ? std::nullopt : RecorderData::of(sample);
    if (readings_.size() < point.slots.size()) readings_.resize(point.slots.size());
    prefetch(point, state.vector_side());
    for (size_t n = 0; n < point.slots.size(); ++n) read(point.slots[n], state, data, readings_[n]);

    const Observation observation{readings_, weight_of(sample), flush,
                                  std::min(state.gprs(), state.vectors())};
    Signs signs = sign_bit(Sign::kAny);
    for (const View& view : point.views) {
      const Node& node = plan_.nodes[view.node];
      const Link* const links = point.links.data() + view.first_link;
      Evidence& evidence = evidence_of(view.node, node);
      signs |= evidence.add(node, view, links, observation);
      log_values(node, links, observation.weight);
      if (view.own && data && data->cause() == SampleCause::kTrap) {
        ++evidence.traps;
        evidence.trap_causes |= data->exceptions();
      }
    }
    if (point.checks_uppers != nullptr && state.vectors() == Quality::kExact &&
        point.checks_uppers->uppers_in_use(state.vector_side())) {
      signs |= sign_bit(Sign::kDirtyUpper);
    }

    note_signs(point.area, signs, sample.time, observation.weight);
    if ((!sample.callchain.empty() || !sample.branches.empty()) &&
        (plan_.areas[point.area].hot || (signs & sign_bit(Sign::kNan)) != 0)) {
      calls_.add(sample, locator_, point.area, signs, observation.weight);
    }
    if (live_.size() > kMostEvidence) hand_in_evidence();
  }

  // A later sample is likely to be as long as the last, and to need the same registers.
  void prefetch(const Point& point, const Registers& registers) {
    constexpr uintptr_t kSamplesAhead = 8;
    const auto address = [&](unsigned n) {
      return reinterpret_cast<uintptr_t>(registers.vector(n).data());
    };
    const uintptr_t stride = address(0) - last_vectors_;
    last_vectors_ = address(0);
    for (const Slot& slot : point.slots) {
      if (slot.use.file != RegisterFile::kVector) continue;
      const uintptr_t ahead = address(slot.use.number) + kSamplesAhead * stride;
      __builtin_prefetch(reinterpret_cast<const void*>(ahead));
      __builtin_prefetch(reinterpret_cast<const void*>(ahead + slot.use.bytes() - 1));
    }
  }

  void read(const Slot& slot, const SampledState& state, const std::optional<RecorderData>& data,
            Reading& reading) const {
    const RegisterUse& use = slot.use;
    reading.other_pass = reading.absent = false;
    if (use.file == RegisterFile::kVector) {
      reading.quality = state.read(use, reading.value);
    } else if (use.in_memory()) {
      read_memory(slot, data, reading);
    } else {
      reading.quality = state.read(use, reading.value[0]);
      reading.masks.negative = reading.value[0];  // a mask's lanes, as if it were a vector
    }
    if (slot.has_lanes && reading.quality == Quality::kExact) {
      reading.masks = classify_(reading.value, use.type, use.lanes);
    }
  }

  static void read_memory(const Slot& slot, const std::optional<RecorderData>& data,
                          Reading& reading) {
    std::span<const std::byte> bytes;
    if (data) bytes = data->operand(slot.offset, slot.ahead, slot.into_block);
    if (data && bytes.empty()) {
      bytes = data->operand(slot.offset, !slot.ahead, slot.into_block);
      reading.other_pass = true;
    }
    reading.absent = bytes.size() < slot.use.bytes();
    reading.quality = reading.absent ? Quality::kNotCollected : Quality::kExact;
    reading.value = {};
    if (!reading.absent) std::memcpy(reading.value.data(), bytes.data(), slot.use.bytes());
  }

  void log_values(const Node& node, const Link* links, double weight) {
    for (size_t k = 0; k < node.watches.size(); ++k) {
      if (!links[k].profiled) continue;
      const Reading& reading = readings_[links[k].slot];
      if (reading.quality != Quality::kExact) continue;
      const unsigned qwords = qwords_of(node.watches[k]);
      const uint64_t* const value = reading.value.data();
      value_log_.push_back({static_cast<uint32_t>(node.first_counter + k), qwords > 1 ? qwords : 0,
                            ValueCounter::key_of(value, qwords), weight});
      if (qwords > 1) values_.insert(values_.end(), value, value + qwords);
    }
  }

  Evidence& evidence_of(uint32_t number, const Node& node) {
    if (!evidence_[number]) {
      evidence_[number] = std::make_unique<Evidence>(node);
      live_.push_back(number);
    }
    return *evidence_[number];
  }

  void hand_in_evidence() {
    const std::lock_guard lock(mutex_);
    for (const uint32_t number : live_) {
      std::unique_ptr<Evidence> evidence = std::move(evidence_[number]);
      if (all_.evidence[number]) {
        *all_.evidence[number] += *evidence;
      } else {
        all_.evidence[number] = std::move(evidence);
      }
    }
    live_.clear();
  }

  void note_signs(uint32_t area, Signs signs, uint64_t time, double weight) {
    if (!sightings_[area]) sightings_[area] = std::make_unique<AreaSightings>();
    const size_t slice =
        slice_ != 0 ? std::min((time - first_time_) / slice_, Sightings::kTimeSlices - 1) : 0;
    for (; signs != 0; signs &= signs - 1) {
      Sightings& seen = (*sightings_[area])[std::countr_zero(signs)];
      if (seen.samples++ == 0) {
        seen.first_time = time;
        if (time != 0 || slice_ != 0) seen.timeline.resize(Sightings::kTimeSlices);
      }
      seen.weight += weight;
      seen.first_time = std::min(seen.first_time, time);
      seen.last_time = std::max(seen.last_time, time);
      if (!seen.timeline.empty()) seen.timeline[slice] += weight;
    }
  }

  void note_mode(const Sample& sample, uint32_t event, FlushMode mode, const Point* point) {
    Spell one{{}, sample.moment, sample.moment, point != nullptr ? point->float_node : kNone};
    one.counts.samples = 1;
    one.counts.float_samples = one.node != kNone ? 1 : 0;
    one.counts.weight = weight_of(sample);
    one.counts.first_time = one.counts.last_time = sample.time;
    add_spell(spells_[{event, number_, sample.pid, sample.tid, mode.results, mode.inputs}], one);
  }

  const Input& input_;
  size_t number_;
  const Plan& plan_;
  uint64_t first_time_;
  uint64_t slice_;  // the length of one part of the timeline; 0 if no time passes
  Observations& all_;
  std::mutex& mutex_;
  LaneClassifier classify_ = lane_classifiers().front();

  Locator locator_;
  Region last_region_{nullptr, kNone, false};
  const PositionTable<PointEntry>* table_ = nullptr;
  bool has_flush_mode_ = false;
  std::vector<Reading> readings_;
  uintptr_t last_vectors_ = 0;

  std::vector<std::unique_ptr<Evidence>> evidence_;
  std::vector<uint32_t> live_;  // the nodes that it has evidence on
  std::vector<std::unique_ptr<AreaSightings>> sightings_;
  std::map<SpellKey, Spell> spells_;
  std::vector<LoggedValue> value_log_;
  std::vector<uint64_t> values_;
  CallLog calls_;
};

// Most samples of a large program are not in the plan, and their IP alone tells so. But every
// sample bears on the flush modes, and a recording's list of damage comes from its last pass.
PageOffsets wanted_offsets(const Input& input, const Census& census, const Plan& plan) {
  PageOffsets offsets;
  if (!census.page_aligned || input.recording.damaged() ||
      std::ranges::any_of(input.recording.events(), records_flush_mode)) {
    return offsets.set();
  }
  for (const Point& point : plan.points) offsets.set(point.position % kPageBytes);
  return offsets;
}

}  // namespace

Observations::Observations(const Inputs& inputs, const Census& census, const Plan& plan)
    : evidence(plan.nodes.size()), sightings(plan.areas.size()) {
  counters.reserve(plan.counters);
  for (const Node& node : plan.nodes) {
    for (const RegisterUse& use : node.watches) counters.emplace_back(qwords_of(use));
  }
  if (plan.points.empty()) return;

  std::mutex mutex;
  const unsigned threads = inputs.threads();
  for (size_t number = 0; number < inputs.list().size(); ++number) {
    const Input& input = inputs.list()[number];
    std::deque<Observer> observers;
    for (unsigned n = 0; n < threads; ++n) {
      observers.emplace_back(input, number, plan, census.times, *this, mutex);
    }
    const PageOffsets offsets = wanted_offsets(input, census, plan);
    input.recording.for_each_batch(
        threads,
        [&](Batch& batch) {
          Observer& observer = observers[batch.thread()];
          auto& samples = static_cast<SkimmableBatch&>(batch);
          while (const Sample* sample = samples.next_at(offsets)) observer.add(*sample);
        },
        [&](unsigned thread) { observers[thread].end_batch(); });
    for (Observer& observer : observers) observer.finish();
  }
}

}  // namespace perfregs::detail
