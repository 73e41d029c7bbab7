// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the samples showed of one instruction's operands. All of it is sums, so neither the order of
// the samples nor their division among threads matters.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/instruction_set.h"
#include "analysis/lanes.h"
#include "analysis/plan.h"
#include "analysis/sampled_state.h"

namespace perfregs::detail {

// What one sample has in one slot.
struct Reading {
  Vector value;
  LaneMasks masks;
  Quality quality = Quality::kNotCollected;
  // A memory operand from another pass of the loop than the registers, or not there at all.
  bool other_pass = false;
  bool absent = false;
};

struct Amount {
  uint64_t samples = 0;
  uint64_t lanes = 0;
  double weight = 0;
  double lane_weight = 0;

  void add(unsigned count, double sample_weight) {
    ++samples;
    lanes += count;
    weight += sample_weight;
    lane_weight += sample_weight * count;
  }
  void operator+=(const Amount& more);
};

Figure figure_of(const Amount& all, const Amount& matching);

struct Fraction {
  Amount all;
  Amount matching;

  void add(uint64_t among, uint64_t lanes, double weight);
  void operator+=(const Fraction& more);
  Figure figure() const { return figure_of(all, matching); }
};

// Lanes by what they held.
class LaneTally {
 public:
  enum Property { kZero, kDenormal, kNan, kInfinite, kNegativeInfinite, kProperties };

  void add(const LaneMasks& masks, uint64_t active, unsigned lanes, double weight);
  void operator+=(const LaneTally& more);

  uint64_t samples() const { return all_.samples; }
  Figure figure(Property property) const { return figure_of(all_, matching_[property]); }
  // The shares of the samples in which a lane was active, and of those in which it was so.
  double active_share(unsigned lane) const;
  double lane_share(Property property, unsigned lane) const;

 private:
  // The heat has a row for each property, and this one for the lanes that were masked off.
  static constexpr unsigned kIdleRow = kNegativeInfinite;

  void warm(unsigned row, uint64_t bits, unsigned lanes, double weight);
  double heat(unsigned row, unsigned lane) const;

  Amount all_;
  std::array<Amount, kProperties> matching_;
  std::vector<double> heat_;  // empty until a lane is remarkable
};

using Signs = unsigned;

constexpr Signs sign_bit(Sign sign) { return 1U << static_cast<unsigned>(sign); }

// One sample, as the instructions around its IP see it.
struct Observation {
  std::span<const Reading> readings;  // by slot
  double weight = 0;
  FlushMode flush;
  Quality any_register = Quality::kNotCollected;
};

struct Evidence {
  explicit Evidence(const Node& node);

  // Returns what the view showed.
  Signs add(const Node& node, const View& view, const Link* links, const Observation& sample);
  void operator+=(const Evidence& more);

  std::vector<Coverage> coverage;   // by watch
  std::vector<LaneTally> operands;  // empty for an instruction without lanes
  // Of the samples that showed enough operands to tell for the instruction as a whole.
  LaneTally zeros;
  LaneTally numbers;
  // Its "zeros" are the active lanes.
  LaneTally mask;
  Fraction nan_made;
  Fraction infinity_made;
  Fraction nan_suspected;
  Coverage registers;
  Coverage mask_registers;
  Coverage value_registers;
  uint64_t traps = 0;
  unsigned trap_causes = 0;
};

}  // namespace perfregs::detail
