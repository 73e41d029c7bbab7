// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/callers.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

namespace perfregs::detail {
namespace {

constexpr size_t kDeepestPath = 16;
constexpr size_t kPathsShown = 5;
// Beyond so many distinct paths, a new one keeps only its first frames, and in the end none.
constexpr size_t kMostWholePaths = 1 << 15;
constexpr size_t kShortPath = 2;

constexpr uint64_t kBranchCallStack = 1 << 11;
// Entries of a call chain from here up are PERF_CONTEXT_* marks, and no addresses.
constexpr uint64_t kFirstContextMark = UINT64_MAX - 4094;

bool has_lbr_stacks(const Event& event) {
  return event.has(Field::kBranchStack) && (event.branch_sample_type & kBranchCallStack) != 0;
}

Frame frame_at(const Location& location, Inputs& inputs) {
  Binary& binary = *inputs.common(location.binary);
  Frame frame;
  frame.binary = binary.path();
  frame.build_id = binary.build_id();
  frame.address = binary.address_of(location.position);
  if (const FunctionSymbol* symbol = binary.function_at(frame.address)) {
    frame.function = binary.name_of(*symbol);
  }
  return frame;
}

}  // namespace

bool has_call_stacks(const Event& event) {
  return event.has(Field::kCallchain) || has_lbr_stacks(event);
}

void CallLog::add(const Sample& sample, Locator& locator, uint32_t area, Signs signs,
                  double weight) {
  const size_t first = frames_.size();
  // Code without frame pointers leaves rubbish in a chain, and nothing after that can be trusted.
  const auto add_frame = [&](uint64_t address) {
    const Location location = locator.locate(sample, address);
    if (location.binary != nullptr) frames_.push_back(location);
    return location.binary != nullptr && frames_.size() - first < kDeepestPath;
  };

  // The first address is the sampled one. The others are where calls return to.
  bool more = true;
  bool skipped = false;
  for (const uint64_t address : sample.callchain) {
    if (address >= kFirstContextMark || !std::exchange(skipped, true)) continue;
    if (more = add_frame(address - 1); !more) break;
  }
  if (more && has_lbr_stacks(*sample.event)) {
    if (sample.mode == CpuMode::kUser) frames_.resize(first);
    for (const Branch& call : sample.branches) {
      if (!add_frame(call.from)) break;
    }
  }
  if (frames_.size() != first) entries_.push_back({area, signs, weight, frames_.size() - first});
}

void CallTree::take(CallLog& log) {
  const Location* frames = log.frames_.data();
  std::string key;
  for (const CallLog::Entry& entry : log.entries_) {
    key.assign(reinterpret_cast<const char*>(frames), entry.frames * sizeof(Location));
    frames += entry.frames;
    auto& paths = paths_[entry.area];
    auto path = paths.find(key);
    if (path == paths.end() && size_ >= kMostWholePaths) {
      key.resize(std::min(entry.frames, kShortPath) * sizeof(Location));
      path = paths.find(key);
    }
    if (path == paths.end()) {
      if (size_ >= 2 * kMostWholePaths) continue;
      path = paths.try_emplace(key).first;
      ++size_;
    }
    for (size_t sign = 0; sign < kSigns; ++sign) {
      if ((entry.signs >> sign & 1) != 0) path->second[sign] += entry.weight;
    }
  }
  log.entries_.clear();
  log.frames_.clear();
}

CallTree::Paths CallTree::heaviest(uint32_t area, const std::array<Sightings, kSigns>& sightings,
                                   Inputs& inputs) const {
  const auto found = paths_.find(area);
  if (found == paths_.end()) return {};

  // Paths through the same functions count as one, which is shown with its heaviest call sites.
  struct Variant {
    std::vector<Frame> frames;
    const std::array<double, kSigns>* weights;
  };
  std::map<std::string, std::vector<Variant>> routes;
  for (const auto& [key, weights] : found->second) {
    std::vector<Location> locations(key.size() / sizeof(Location));
    std::memcpy(static_cast<void*>(locations.data()), key.data(), key.size());
    Variant variant{{}, &weights};
    std::string route;
    for (const Location& location : locations) {
      const Frame& frame = variant.frames.emplace_back(frame_at(location, inputs));
      route += frame.function + '\0' + frame.binary + '\0';
    }
    routes[route].push_back(std::move(variant));
  }

  Paths paths;
  for (size_t sign = 0; sign < kSigns; ++sign) {
    std::vector<std::pair<double, const Variant*>> ranked;
    for (const auto& [route, variants] : routes) {
      double weight = 0;
      for (const Variant& variant : variants) weight += (*variant.weights)[sign];
      const auto lighter = [&](const Variant& a, const Variant& b) {
        if ((*a.weights)[sign] != (*b.weights)[sign])
          return (*a.weights)[sign] < (*b.weights)[sign];
        return std::ranges::lexicographical_compare(b.frames, a.frames, {}, &Frame::address,
                                                    &Frame::address);
      };
      if (weight > 0) ranked.emplace_back(weight, &*std::ranges::max_element(variants, lighter));
    }
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& path) { return path.first; });
    ranked.resize(std::min(ranked.size(), kPathsShown));
    for (const auto& [weight, variant] : ranked) {
      paths[sign].push_back({variant->frames, ratio_of(weight, sightings[sign].weight)});
    }
  }
  return paths;
}

}  // namespace perfregs::detail
