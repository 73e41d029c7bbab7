// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recordings of one analysis, with their events and binaries made common to all.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/instruction.h"
#include "analysis/selection.h"

namespace perfregs::detail {

// Whether the event's samples are all at places that the user chose.
bool is_probe(const Event& event);
// Whether they are the floating-point traps of perf regs record.
bool is_trap(const Event& event);
// Such an event samples instructions by how often they run, and others by how long they take.
bool counts_executions(const Event& event);

// Whether it asks for vectors or masks, and whether for enough of one register.
bool has_lanes(const Event& event);
bool is_recorded(const RegisterUse& use, const Event& event);

// A sample without a period counts like any other of its kind.
inline double weight_of(const Sample& sample) {
  return sample.period != 0 ? static_cast<double>(sample.period) : 1;
}

struct Input {
  Input(Recording& source, const AnalysisOptions& options, std::span<const Event> all_events,
        std::vector<uint32_t> numbers);

  Recording& recording;
  Machine machine;
  Selection selection;
  std::vector<uint32_t> events;  // for each of the recording's, its index in Inputs::events()
  bool amd;
};

class Inputs {
 public:
  Inputs(std::span<Recording> recordings, AnalysisOptions options);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() = default;

  const AnalysisOptions& options() const { return options_; }
  unsigned threads() const { return options_.threads != 0 ? options_.threads : default_threads(); }
  std::span<const Event> events() const { return events_; }
  const std::deque<Input>& list() const { return inputs_; }

  // The first binary that was asked for with the same build id, or else `binary` itself.
  Binary* common(Binary* binary);
  // The one of those with that path and build id, if its file is at hand; else null.
  Binary* named(const std::string& path, const std::string& build_id) const;

 private:
  AnalysisOptions options_;
  std::vector<Event> events_;
  std::deque<Input> inputs_;
  std::map<std::string, Binary*> by_identity_;
  std::map<std::pair<std::string, std::string>, Binary*> by_name_;
};

}  // namespace perfregs::detail
