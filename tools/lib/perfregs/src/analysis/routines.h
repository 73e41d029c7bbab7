// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The sampled addresses, grouped by function, with as much of the code decoded as is worth it.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "analysis/body.h"
#include "analysis/census.h"

namespace perfregs::detail {

// The share of its event's weight from which a function, a loop or an instruction counts as hot.
constexpr double kHot = 0.002;

// A sampled address.
struct Site : Count {
  uint64_t address = 0;
  const FunctionSymbol* symbol = nullptr;
  bool after = false;
  InstructionReport::Code code = InstructionReport::Code::kUnavailable;
  bool may_use_vectors = false;
  // It may be shown in a report, so all its operands get value profiles.
  bool detailed = false;
};

struct Load {
  uint64_t samples = 0;
  double weight = 0;
};

// One event's samples in one function, or in the code of a binary that belongs to none.
struct Routine {
  uint32_t event = 0;
  Binary* binary = nullptr;
  const FunctionSymbol* symbol = nullptr;
  const RegionCounts* origin = nullptr;  // the first of its binary
  std::span<Site> sites = {};            // by address
  Load load = {};
  bool detailed = false;  // it, or one of its sites, may be shown in a report

  // All of the function if that is worth it, else single sampled instructions; null if none.
  std::unique_ptr<Body> body = {};
  std::vector<Load> block_loads = {};

  // The step at a site, and the block that its samples are charged to; kNone if it has none.
  uint32_t step_of(const Site& site) const;
  uint32_t charged_block(const Site& site, const Event& attributes) const;
  // Whether a block may hold more than plain integer code.
  bool is_notable(uint32_t block) const;
};

// Null if the code is not at hand, or of an unknown instruction set.
const InstructionSet* instruction_set_of(Binary* binary);
// All of a routine's function. Its code must be at hand.
std::unique_ptr<Body> whole_body(const Routine& routine);

struct Routines {
  // The census must outlive this, but loses its counts.
  Routines(Inputs& inputs, Census& census);

  std::deque<std::vector<Site>> sites;  // of each event and binary
  std::vector<Routine> list;            // in an order that depends on the recordings alone
};

}  // namespace perfregs::detail
