// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/inputs.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfregs::detail {

bool is_probe(const Event& event) {
  return event.type == EventType::kTracepoint || event.type == EventType::kBreakpoint ||
         event.name.starts_with("uprobe") || event.name.starts_with("kprobe");
}

bool is_trap(const Event& event) {
  constexpr uint64_t kEmulationFaults = 8;
  return event.type == EventType::kSoftware && event.config == kEmulationFaults &&
         event.has(Field::kRaw);
}

bool counts_executions(const Event& event) {
  constexpr uint32_t kInstructions = 1;
  constexpr uint32_t kBranches = 4;
  // On a hybrid CPU, the upper half of the config names the PMU.
  const auto config = static_cast<uint32_t>(event.config);
  return (event.type == EventType::kHardware && (config == kInstructions || config == kBranches)) ||
         event.name.find("inst") != std::string::npos || is_probe(event) || is_trap(event);
}

bool has_lanes(const Event& event) {
  return (event.intr.vectors | event.intr.predicates | event.user.vectors |
          event.user.predicates) != 0;
}

bool is_recorded(const RegisterUse& use, const Event& event) {
  const auto in = [&](const RegisterSet& set) {
    const uint64_t registers = use.file == RegisterFile::kGpr         ? set.gprs
                               : use.file == RegisterFile::kPredicate ? set.predicates
                               : set.vector_qwords * 8 >= use.bytes() ? set.vectors
                                                                      : 0;
    return (registers >> use.number & 1) != 0;
  };
  return in(event.intr) || in(event.user);
}

Input::Input(Recording& source, const AnalysisOptions& options, std::span<const Event> all_events,
             std::vector<uint32_t> numbers)
    : recording(source),
      machine(source, options.symbols),
      selection(options.filters, all_events, machine),
      events(std::move(numbers)),
      amd(source.metadata().cpuid.starts_with("AuthenticAMD")) {}

Inputs::Inputs(std::span<Recording> recordings, AnalysisOptions options)
    : options_(std::move(options)) {
  // One recording can have several events of one name, and those stay apart.
  std::map<std::pair<std::string, unsigned>, uint32_t> known;
  std::vector<std::vector<uint32_t>> numbers;
  for (const Recording& recording : recordings) {
    numbers.emplace_back();
    std::map<std::string, unsigned> repeats;
    for (const Event& event : recording.events()) {
      const auto [at, is_new] =
          known.try_emplace({event.name, repeats[event.name]++}, events_.size());
      if (is_new) {
        events_.emplace_back(event).index = at->second;
      } else {
        events_[at->second].samples += event.samples;
      }
      numbers.back().push_back(at->second);
    }
  }
  for (size_t n = 0; n < recordings.size(); ++n) {
    inputs_.emplace_back(recordings[n], options_, events_, std::move(numbers[n]));
  }
}

Binary* Inputs::common(Binary* binary) {
  if (binary == nullptr || binary->file() == nullptr) return binary;
  // The kernel's positions are addresses, which differ from one boot to the next.
  if (!binary->in_kernel()) {
    const struct stat& status = binary->file()->status();
    const std::string identity =
        !binary->build_id().empty()
            ? binary->build_id()
            : fmt::format("{} {} {}", status.st_dev, status.st_ino, binary->path());
    binary = by_identity_.try_emplace(identity, binary).first->second;
  }
  by_name_.try_emplace({binary->path(), binary->build_id()}, binary);
  return binary;
}

Binary* Inputs::named(const std::string& path, const std::string& build_id) const {
  const auto found = by_name_.find({path, build_id});
  return found != by_name_.end() ? found->second : nullptr;
}

}  // namespace perfregs::detail
