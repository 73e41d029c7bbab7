// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What to read from each sample in the second pass. It is settled once for each address.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "analysis/routines.h"

namespace perfregs::detail {

// The operands that bear on an instruction's figures. Bit n: operand n.
struct Roles {
  explicit Roles(const Instruction& instruction);

  uint8_t lanes = 0;          // has lanes that are worth counting
  uint8_t number_inputs = 0;  // of floating-point arithmetic
  uint8_t number_result = 0;
  uint8_t zero_inputs = 0;  // a zero there is a zero of the instruction's lane
  uint8_t zero_result = 0;
  uint8_t divisor = 0;
  uint8_t mask = 0;
};

// An instruction that evidence is gathered about.
struct Node {
  uint32_t routine = 0;
  uint32_t area = 0;
  uint64_t address = 0;
  uint32_t step = kNone;  // in the routine's body; kNone if it is not decoded
  uint32_t block = kNone;
  const Instruction* instruction = nullptr;  // an empty one if it is not decoded
  const ValueFlow* flow = nullptr;
  Roles roles;
  // Its operands, and then the registers that may be arguments.
  std::vector<RegisterUse> watches = {};
  uint32_t first_counter = 0;  // each watch has a value counter
  bool detailed = false;
};

// A Scope while it is being collected.
struct Area {
  uint32_t routine = 0;
  uint32_t loop = kNone;
  bool hot = false;
};

// A register or a memory operand that is read from the samples of one address.
struct Slot {
  RegisterUse use;
  bool has_lanes = false;
  bool ahead = false;       // with `offset`, names a memory operand of RecorderData
  uint16_t into_block = 0;  // the bytes of its block that come before the instruction that reads it
  int32_t offset = 0;
};

// Where one of a node's watches is to be had.
struct Link {
  static constexpr uint16_t kAbsent = UINT16_MAX;

  uint16_t slot = kAbsent;
  bool profiled = false;
};

// What an address's samples show of one node.
struct View {
  uint32_t node = 0;
  uint16_t first_link = 0;
  uint16_t inherited_mask = Link::kAbsent;  // a slot
  bool own = false;                         // the node is at that address
};

struct Point {
  uint64_t position = 0;
  uint32_t area = 0;
  uint32_t float_node = kNone;  // some floating-point arithmetic of its block
  // Set if its block has legacy SSE code, and the samples have the upper halves.
  const InstructionSet* checks_uppers = nullptr;
  std::vector<Slot> slots = {};
  std::vector<View> views = {};
  std::vector<Link> links = {};
};

struct PointEntry {
  uint64_t position = 0;
  const Point* point = nullptr;

  bool used() const { return point != nullptr; }
};

struct Plan {
  Plan(Inputs& inputs, const Census& census, Routines& routines);

  // Null if that instruction has none.
  const Node* node_at(uint32_t routine, uint64_t address) const;

  std::deque<Node> nodes;
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> node_numbers;  // by routine and address
  std::vector<Area> areas;
  // By routine and loop. In a trap event, each site is an area, and stands in for the loop.
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> area_numbers;
  std::deque<Point> points;
  std::map<Region, PositionTable<PointEntry>> tables;           // by the common binary
  std::map<Region, const PositionTable<PointEntry>*> table_of;  // by a recording's own binary
  uint32_t counters = 0;
};

// A node that the plan does not have, for describing an instruction of which nothing was read.
Node bare_node(Body* body, uint32_t routine, uint64_t address);

}  // namespace perfregs::detail
