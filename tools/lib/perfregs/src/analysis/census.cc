// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/census.h"

#include <algorithm>
#include <iterator>

#include "analysis/sums.h"
#include "symbols/parallel.h"

namespace perfregs {
namespace {

// Findings look at vector instructions that have this fraction of the samples, which bounds their
// number.
constexpr uint64_t kKeptFraction = 1 << 16;
constexpr size_t kTalliesPerShare = 2048;

// Notes what the event would have had to ask for to show this site's operands.
void note_lacking(const Site& site, const Event& event, EventReport& report) {
  bool vectors = false;
  bool masks = false;
  for (const Watch& watch : site.operands()) {
    const RegisterUse& use = watch.use;
    if (!use.visible()) continue;
    const auto lacks = [&](uint64_t recorded) { return (recorded >> use.number & 1) == 0; };
    if (use.file == RegisterFile::kPredicate) {
      masks |= lacks(event.intr.predicates | event.user.predicates);
    } else if (use.file == RegisterFile::kVector) {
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

  if (vectors) report.lacking_vectors += site.samples();
  if (masks) report.lacking_masks += site.samples();
}

// Some neighbouring tallies, which one thread sums up.
class Share {
 public:
  Share(const Region& region, std::span<Tally> tallies) : region_(region), tallies_(tallies) {}

  void sum_up(const Recording& recording) {
    Binary* const binary = region_.binary;
    const FunctionSymbol* function = nullptr;
    for (Tally& tally : tallies_) {
      if (binary != nullptr) function = binary->function_at(binary->address_of(tally.position));
      if (functions_.empty() || functions_.back().first != function) {
        functions_.emplace_back(function, Usage());
      }
      add(tally, recording, functions_.back().second);
      event_.samples += tally.samples;
    }
    if (binary != nullptr && binary->in_kernel()) event_.kernel = event_.samples;
  }

  void add_to(Census& census) const {
    census.events[region_.event] += event_;
    for (const auto& [symbol, usage] : functions_) {
      census.functions[{region_.event, region_.binary, symbol}] += usage;
    }
  }

 private:
  void add(Tally& tally, const Recording& recording, Usage& function) {
    const bool had_site = tally.site != nullptr;
    if (!had_site) {
      const auto code = code_at({region_, tally.position});
      const Glance glance = code ? glance_at(*code) : Glance::kUndecodable;
      if (glance != Glance::kMayUseVectors) {
        function.samples += tally.samples;
        if (glance == Glance::kPlain) return;
        function.undecoded += tally.samples;
        if (code) event_.undecodable += tally.samples;
        return;
      }
    }

    const Site& site = site_of(tally, region_, recording);
    function += site.usage();
    if (site.code_status() == InstructionReport::Code::kUndecodable) {
      event_.undecodable += tally.samples;
    }
    note_lacking(site, recording.events()[region_.event], event_);
    if (!had_site && tally.samples < recording.totals().samples / kKeptFraction) tally.site.reset();
  }

  Region region_;
  std::span<Tally> tallies_;
  std::vector<std::pair<const FunctionSymbol*, Usage>> functions_;
  EventReport event_;
};

}  // namespace

Site& site_of(Tally& tally, const Region& region, const Recording& recording) {
  if (!tally.site) {
    tally.site =
        std::make_unique<Site>(SiteKey{region, tally.position}, recording.events()[region.event],
                               recording.metadata().arch, true);
  }
  tally.site->set_samples(tally.samples);
  return *tally.site;
}

void Census::merge(Census other) {
  for (auto& [region, theirs] : other.tallies) {
    std::vector<Tally>& ours = tallies[region];
    std::vector<Tally> merged;
    merged.reserve(ours.size() + theirs.size());
    auto next = theirs.begin();
    for (Tally& tally : ours) {
      for (; next != theirs.end() && next->position < tally.position; ++next) {
        merged.push_back(std::move(*next));
      }
      if (next != theirs.end() && next->position == tally.position) {
        tally.samples += next->samples;
        if (!tally.site) tally.site.swap(next->site);
        if (next->site) tally.site->merge(*next->site);
        ++next;
      }
      merged.push_back(std::move(tally));
    }
    std::move(next, theirs.end(), std::back_inserter(merged));
    ours = std::move(merged);
  }
  for (const auto& [key, usage] : other.functions) functions[key] += usage;
  for (size_t n = 0; n < events.size(); ++n) events[n] += other.events[n];
}

void Census::sum_up(const Recording& recording, unsigned threads) {
  std::vector<Share> shares;
  for (auto& [region, list] : tallies) {
    for (size_t first = 0; first < list.size(); first += kTalliesPerShare) {
      shares.emplace_back(
          region, std::span(list).subspan(first, std::min(kTalliesPerShare, list.size() - first)));
    }
  }
  in_parallel(shares.size(), threads, [&](size_t n) { shares[n].sum_up(recording); });
  for (const Share& share : shares) share.add_to(*this);
}

}  // namespace perfregs
