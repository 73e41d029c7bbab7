// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/routines.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

#include "analysis/equal_span.h"
#include "reader/parallel.h"

namespace perfregs::detail {
namespace {

using CodeStatus = InstructionReport::Code;

constexpr size_t kSitesPerJob = 2048;
constexpr size_t kSitesPerProbe = 64;
constexpr double kSureToBeShown = 0.03;
constexpr size_t kMostDetailedSites = 8192;
// Functions are decoded whole, the hottest first, until they add up to so many bytes.
constexpr uint64_t kCodeBudget = 2 << 20;
// Where the lanes were not recorded, only the loops of functions this hot are worth the time.
constexpr double kHotWithoutLanes = 0.005;
// Sampled addresses of no function that lie this close are taken for one piece of code.
constexpr uint64_t kLargestGap = 256;

// Loads the binaries side by side, the busiest first, with what is slow to load later: the
// functions that have no symbol, and the debug information of a binary that is sure to be shown.
void load_binaries(const Inputs& inputs, const Census& census) {
  std::map<Binary*, std::pair<double, const RegionCounts*>> busiest;
  for (const RegionCounts& counts : census.regions) {
    double share = 0;
    for (const Count& count : counts.counts) share += count.weight;
    share /= census.events[counts.region.event].weight;
    busiest[counts.region.binary] = std::max(busiest[counts.region.binary], {share, &counts});
  }
  busiest.erase(nullptr);
  std::vector<std::pair<double, const RegionCounts*>> jobs;
  jobs.reserve(busiest.size());
  for (const auto& [binary, job] : busiest) jobs.push_back(job);
  std::ranges::sort(jobs, std::greater());

  in_parallel(jobs.size(), inputs.threads(), [&](size_t n) {
    const auto [share, counts] = jobs[n];
    Binary& binary = *counts->region.binary;
    for (size_t at = 0; at < counts->counts.size(); at += kSitesPerProbe) {
      binary.function_at(binary.address_of(counts->counts[at].position));
    }
    if (share >= kSureToBeShown && counts->input == 0 && inputs.options().source_lines) {
      binary.debug_info();
    }
  });
}

void look_up(std::span<Site> sites, Binary* binary, const Event& event) {
  if (binary == nullptr) return;
  // A kprobe reports an address inside its instruction.
  const bool kprobe = is_probe(event) && binary->in_kernel();
  const InstructionSet* const isa = kprobe ? nullptr : instruction_set_of(binary);
  for (Site& site : sites) {
    site.address = binary->address_of(site.position);
    site.symbol = binary->function_at(site.address);
    if (isa == nullptr || (!binary->in_kernel() && !binary->file()->address_of(site.position))) {
      continue;
    }
    const auto bytes = binary->file()->code_at(site.address);
    if (bytes.empty()) continue;
    const Glance glance = isa->glance({bytes, site.address});
    site.code = glance == Glance::kUndecodable ? CodeStatus::kUndecodable : CodeStatus::kDecoded;
    site.may_use_vectors = glance == Glance::kMayUseVectors;
  }
}

// Sorts by function and address, and adds up what several recordings have of one address.
void put_in_order(std::vector<Site>& sites) {
  const auto key = [](const Site& site) {
    return std::tuple(site.symbol == nullptr, site.symbol != nullptr ? site.symbol->start : 0,
                      site.address, site.after);
  };
  // Mostly only the few sites without a function are out of place.
  std::vector<Site> nameless;
  std::erase_if(sites, [&](const Site& site) {
    if (site.symbol == nullptr) nameless.push_back(site);
    return site.symbol == nullptr;
  });
  sites.insert(sites.end(), nameless.begin(), nameless.end());
  if (!std::ranges::is_sorted(sites, {}, key)) std::ranges::stable_sort(sites, {}, key);
  size_t kept = 0;
  for (const Site& site : sites) {
    if (kept == 0 || key(sites[kept - 1]) != key(site)) {
      sites[kept++] = site;
    } else {
      sites[kept - 1].samples += site.samples;
      sites[kept - 1].weight += site.weight;
    }
  }
  sites.resize(kept);
}

// Remembers the heaviest few of what it is offered, and of equals the first.
class Heaviest {
 public:
  explicit Heaviest(size_t room) : room_(room) {}

  void offer(double weight, bool& flag) {
    ++offers_;
    if (heap_.size() == room_) {
      if (weight <= -std::get<0>(heap_.top())) return;
      heap_.pop();
    }
    heap_.emplace(-weight, offers_, &flag);
  }

  void set_flags() {
    for (; !heap_.empty(); heap_.pop()) *std::get<2>(heap_.top()) = true;
  }

 private:
  size_t room_;
  size_t offers_ = 0;
  std::priority_queue<std::tuple<double, size_t, bool*>> heap_;
};

void choose_details(std::span<Routine> routines, const Event& event, double total, size_t limit) {
  const bool all = limit == 0 || is_probe(event) || is_trap(event);
  Heaviest sites(all ? kMostDetailedSites : std::min(limit, kMostDetailedSites));
  Heaviest functions(limit != 0 ? limit : SIZE_MAX);
  for (Routine& routine : routines) {
    functions.offer(routine.load.weight, routine.detailed);
    for (Site& site : routine.sites) {
      sites.offer(site.weight, site.detailed);
      site.detailed = site.weight >= kHotWithoutLanes * total;
    }
  }
  sites.set_flags();
  functions.set_flags();
  for (Routine& routine : routines) {
    routine.detailed |= std::ranges::any_of(routine.sites, &Site::detailed);
  }
}

std::vector<uint64_t> decodable_addresses(const Routine& routine) {
  std::vector<uint64_t> addresses;
  for (const Site& site : routine.sites) {
    if (site.code == CodeStatus::kDecoded) addresses.push_back(site.address);
  }
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  return addresses;
}

std::vector<AddressRange> extent_of(const Routine& routine) {
  const FunctionSymbol* const symbol = routine.symbol;
  if (symbol != nullptr && symbol->size <= kCodeBudget / 2) {
    const uint64_t end = std::max(symbol->start + symbol->size, routine.sites.back().address + 1);
    return {{symbol->start, end}};
  }
  std::vector<AddressRange> ranges;
  for (const uint64_t address : decodable_addresses(routine)) {
    if (ranges.empty() || address >= ranges.back().end) ranges.push_back({address, 0});
    ranges.back().end = address + kLargestGap;
  }
  return ranges;
}

std::unique_ptr<Body> single_instructions(const Routine& routine) {
  std::vector<AddressRange> ranges;
  for (const Site& site : routine.sites) {
    if (site.code == CodeStatus::kDecoded && (site.may_use_vectors || site.detailed) &&
        (ranges.empty() || ranges.back().start != site.address)) {
      ranges.push_back({site.address, site.address + 1});
    }
  }
  if (ranges.empty()) return nullptr;
  return std::make_unique<Body>(*instruction_set_of(routine.binary), *routine.binary->file(),
                                ranges, std::span<const uint64_t>());
}

std::vector<char> choose_whole(std::span<const Routine> routines, const Inputs& inputs,
                               const Census& census) {
  std::vector<std::pair<double, size_t>> candidates;
  for (size_t n = 0; n < routines.size(); ++n) {
    const Routine& routine = routines[n];
    const double share = routine.load.weight / census.events[routine.event].weight;
    const bool wanted =
        inputs.options().limit == 0 ||
        (has_lanes(inputs.events()[routine.event])
             ? share >= kHot / 4 || std::ranges::any_of(routine.sites, &Site::may_use_vectors)
             : share >= kHotWithoutLanes);
    if (wanted && std::ranges::count(routine.sites, CodeStatus::kDecoded, &Site::code) != 0) {
      candidates.emplace_back(-share, n);
    }
  }
  std::ranges::sort(candidates);

  std::vector<char> whole(routines.size());
  uint64_t left = kCodeBudget;
  for (const auto& [share, n] : candidates) {
    uint64_t bytes = 0;
    for (const AddressRange& range : extent_of(routines[n])) bytes += range.end - range.start;
    if (bytes > left) continue;
    left -= bytes;
    whole[n] = 1;
  }
  return whole;
}

// The one block of the same loop that leads to this one, or kNone. The way into a loop is taken
// too rarely to count.
uint32_t usual_predecessor(std::span<const Block> blocks, uint32_t number) {
  const Block& block = blocks[number];
  const auto is_inside = [&](uint32_t other) { return blocks[other].loop == block.loop; };
  if (block.open || std::ranges::count_if(block.predecessors, is_inside) != 1 ||
      (!block.heads_loop && block.predecessors.size() != 1)) {
    return kNone;
  }
  return *std::ranges::find_if(block.predecessors, is_inside);
}

void decode(Routine& routine, bool whole, const Event& event) {
  routine.body = whole ? whole_body(routine) : single_instructions(routine);
  if (!routine.body) return;
  routine.block_loads.resize(routine.body->graph().blocks().size());
  for (const Site& site : routine.sites) {
    const uint32_t block = routine.charged_block(site, event);
    if (block == kNone) continue;
    routine.block_loads[block].samples += site.samples;
    routine.block_loads[block].weight += site.weight;
    if (routine.is_notable(block)) routine.body->instructions(block);
  }
}

}  // namespace

uint32_t Routine::step_of(const Site& site) const {
  return body && site.code == CodeStatus::kDecoded ? body->graph().step_at(site.address) : kNone;
}

// A timer's interrupt is taken after the instruction whose time it measures. So a sample at the top
// of a block belongs to the block before, unless only this one has arithmetic to account for.
uint32_t Routine::charged_block(const Site& site, const Event& attributes) const {
  const uint32_t step = step_of(site);
  if (step == kNone) return kNone;
  const uint32_t number = body->graph().block_of(step);
  if (step != body->graph().blocks()[number].first || site.after || counts_executions(attributes)) {
    return number;
  }
  const uint32_t before = usual_predecessor(body->graph().blocks(), number);
  if (before == kNone) return number;
  const auto computes = [&](uint32_t block) {
    const auto is_arithmetic = [](const Instruction& one) { return one.traits.float_arithmetic; };
    return is_notable(block) && std::ranges::any_of(body->instructions(block), is_arithmetic);
  };
  return computes(number) && !computes(before) ? number : before;
}

bool Routine::is_notable(uint32_t block) const {
  const Block& range = body->graph().blocks()[block];
  return std::ranges::any_of(body->graph().steps().subspan(range.first, range.size()),
                             &Step::notable);
}

const InstructionSet* instruction_set_of(Binary* binary) {
  const ElfFile* const file = binary != nullptr ? binary->file() : nullptr;
  return file != nullptr ? InstructionSet::of(*file) : nullptr;
}

std::unique_ptr<Body> whole_body(const Routine& routine) {
  return std::make_unique<Body>(*instruction_set_of(routine.binary), *routine.binary->file(),
                                extent_of(routine), decodable_addresses(routine));
}

Routines::Routines(Inputs& inputs, Census& census) {
  const unsigned threads = inputs.threads();
  load_binaries(inputs, census);

  std::vector<std::pair<const RegionCounts*, Binary*>> groups;
  std::map<std::pair<uint32_t, Binary*>, size_t> group_of;
  for (RegionCounts& counts : census.regions) {
    Binary* const binary = inputs.common(counts.region.binary);
    const auto [at, is_new] = group_of.try_emplace({counts.region.event, binary}, groups.size());
    if (is_new) {
      groups.emplace_back(&counts, binary);
      sites.emplace_back().reserve(counts.counts.size());
    }
    for (const Count& count : std::exchange(counts.counts, {})) {
      sites[at->second].push_back({count, count.position, nullptr, counts.region.after});
    }
  }

  std::vector<std::pair<size_t, std::span<Site>>> jobs;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (std::span<Site> rest = sites[group]; !rest.empty();) {
      jobs.emplace_back(group, rest.first(std::min(kSitesPerJob, rest.size())));
      rest = rest.subspan(jobs.back().second.size());
    }
  }
  in_parallel(jobs.size(), threads, [&](size_t n) {
    const auto [origin, binary] = groups[jobs[n].first];
    look_up(jobs[n].second, binary, inputs.events()[origin->region.event]);
  });
  in_parallel(groups.size(), threads, [&](size_t n) { put_in_order(sites[n]); });

  for (size_t group = 0; group < groups.size(); ++group) {
    const auto [origin, binary] = groups[group];
    for (Site& site : sites[group]) {
      if (&site == sites[group].data() || site.symbol != list.back().symbol) {
        list.push_back({origin->region.event, binary, site.symbol, origin, {&site, 0}});
      }
      Routine& routine = list.back();
      routine.sites = {routine.sites.data(), routine.sites.size() + 1};
      routine.load.samples += site.samples;
      routine.load.weight += site.weight;
    }
  }

  for (const Event& event : inputs.events()) {
    choose_details(equal_span(list, event.index, &Routine::event), event,
                   census.events[event.index].weight, inputs.options().limit);
  }
  const std::vector<char> whole = choose_whole(list, inputs, census);
  in_parallel(list.size(), threads,
              [&](size_t n) { decode(list[n], whole[n] != 0, inputs.events()[list[n].event]); });
}

}  // namespace perfregs::detail
