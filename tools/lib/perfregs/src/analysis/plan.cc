// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/plan.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "analysis/arguments.h"
#include "analysis/equal_span.h"
#include "analysis/sight.h"

namespace perfregs::detail {
namespace {

using Role = Operand::Role;

// These bound the memory, at about 50 MB. Blocks are taken the hottest first.
constexpr size_t kMostNodes = 16384;
constexpr size_t kMostViews = 1 << 19;
constexpr size_t kMostPoints = 1 << 16;
// An operand's value profile takes its own samples, and those of its neighbours until it has these.
constexpr uint64_t kProfiledSamples = 1024;

bool divides_integers(const Instruction& instruction) {
  return instruction.traits.operation == Operation::kDivide && instruction.traits.lanes == 0;
}

// Whether a finding can be about its values, so that its neighbours' samples should be asked too.
bool is_of_interest(const Instruction& instruction) {
  const InstructionTraits& traits = instruction.traits;
  return traits.float_arithmetic || traits.operation == Operation::kMultiply ||
         traits.operation == Operation::kDivide || mask_of(instruction) != nullptr;
}

bool is_sse_arithmetic(const Instruction& instruction) {
  return instruction.traits.legacy_sse && instruction.traits.operation != Operation::kMove;
}

class Planner {
 public:
  Planner(Plan& plan, const Inputs& inputs, const Census& census, Routines& routines)
      : plan_(plan), inputs_(inputs), census_(census), routines_(routines.list) {}

  void run() {
    std::vector<Job> jobs;
    for (uint32_t n = 0; n < routines_.size(); ++n) list_jobs(n, jobs);
    std::ranges::stable_sort(jobs, {}, [](const Job& job) {
      return std::tuple(-job.share, job.routine, job.block, -job.site->weight);
    });
    for (const Job& job : jobs) {
      const bool has_room = plan_.nodes.size() < kMostNodes && views_ < kMostViews &&
                            plan_.points.size() < kMostPoints;
      if (has_room || job.site->detailed) add_point(job, has_room);
    }
  }

 private:
  struct Job {
    double share;  // of the block
    uint32_t routine;
    uint32_t block;
    const Site* site;
  };

  const Event& event_of(const Routine& routine) const { return inputs_.events()[routine.event]; }

  bool computes(Routine& routine) const {
    const bool lanes = has_lanes(event_of(routine));
    const auto counts = [&](const Instruction& instruction) {
      return is_of_interest(instruction) || instruction.traits.operation == Operation::kAdd ||
             (lanes && instruction.traits.lanes != 0);
    };
    for (uint32_t block = 0; block < routine.block_loads.size(); ++block) {
      if (routine.block_loads[block].samples != 0 && routine.is_notable(block) &&
          std::ranges::any_of(routine.body->instructions(block), counts)) {
        return true;
      }
    }
    return false;
  }

  void list_jobs(uint32_t number, std::vector<Job>& jobs) {
    Routine& routine = routines_[number];
    const bool all = computes(routine);
    if (!all && !routine.detailed) return;
    for (const Site& site : routine.sites) {
      if (!all && !site.detailed) continue;
      const uint32_t block = routine.charged_block(site, event_of(routine));
      if (block == kNone && !site.detailed) continue;
      const double weight = block != kNone ? routine.block_loads[block].weight : site.weight;
      jobs.push_back({weight / census_.events[routine.event].weight, number, block, &site});
    }
  }

  uint32_t area_of(uint32_t number, uint32_t block, uint64_t address) {
    const Routine& routine = routines_[number];
    const uint32_t loop = block != kNone ? routine.body->graph().blocks()[block].loop : kNone;
    const uint64_t key = is_trap(event_of(routine)) ? address : loop;
    const auto [at, is_new] = plan_.area_numbers.try_emplace({number, key}, plan_.areas.size());
    if (is_new) {
      const bool hot = routine.load.weight >= kHot * census_.events[routine.event].weight;
      plan_.areas.push_back({number, loop, hot || is_trap(event_of(routine))});
    }
    return at->second;
  }

  uint32_t node_for(uint32_t number, uint64_t address, bool decoded) {
    const auto [at, is_new] = plan_.node_numbers.try_emplace({number, address}, plan_.nodes.size());
    if (!is_new) return at->second;
    const Routine& routine = routines_[number];
    Node& node = plan_.nodes.emplace_back(
        bare_node(decoded ? routine.body.get() : nullptr, number, address));
    node.area = area_of(number, node.block, address);
    const auto sites = equal_span(routine.sites, address, &Site::address);
    node.detailed = std::ranges::any_of(sites, &Site::detailed);
    if (node.detailed) {
      watch_arguments(routine, sites.front(), *node.instruction, event_of(routine), node.watches);
    }
    node.first_counter = plan_.counters;
    plan_.counters += node.watches.size();
    profiled_.resize(plan_.counters);
    return at->second;
  }

  // Gives the block's vector instructions their nodes.
  void enter_block(const Job& job, Point& point) {
    Routine& routine = routines_[job.routine];
    if (!routine.is_notable(job.block)) return;
    const FlowGraph& graph = routine.body->graph();
    const std::span<const Instruction> instructions = routine.body->instructions(job.block);
    if (entered_ != std::pair(job.routine, job.block)) {
      entered_ = {job.routine, job.block};
      float_node_ = kNone;
      for (size_t n = 0; n < instructions.size(); ++n) {
        const InstructionTraits& traits = instructions[n].traits;
        if (traits.lanes == 0 && !is_of_interest(instructions[n])) continue;
        const uint64_t address = graph.steps()[graph.blocks()[job.block].first + n].address;
        const uint32_t node = node_for(job.routine, address, true);
        if (traits.float_arithmetic && float_node_ == kNone) float_node_ = node;
      }
    }
    point.float_node = float_node_;

    const Event& event = event_of(routine);
    const auto cleans = [](const Instruction& one) { return one.traits.cleans_uppers; };
    if (std::max(event.intr.vector_qwords, event.user.vector_qwords) > 2 &&
        !routine.binary->in_kernel() && std::ranges::any_of(instructions, is_sse_arithmetic) &&
        std::ranges::none_of(instructions, cleans)) {
      point.checks_uppers = &routine.body->isa();
    }
  }

  void add_point(const Job& job, bool with_neighbours) {
    Routine& routine = routines_[job.routine];
    const Site& site = *job.site;
    Point& point = plan_.points.emplace_back();
    point.position = site.position;
    point.area = area_of(job.routine, job.block, site.address);
    plan_.tables[{routine.binary, routine.event, site.after}].insert({site.position, &point});

    const uint32_t step = routine.step_of(site);
    if (step == kNone) return add_view(job, point, {}, true);
    with_neighbours &= !is_trap(event_of(routine));
    if (with_neighbours) enter_block(job, point);
    if (!site.detailed && !routine.is_notable(job.block) &&
        routine.body->graph().blocks()[job.block].loop == kNone) {
      return;
    }
    for (const Glimpse& glimpse : look_around(*routine.body, step, site.after)) {
      const Instruction& instruction = routine.body->instruction(glimpse.block, glimpse.step);
      const bool own = glimpse.step == step && (site.detailed || instruction.traits.lanes != 0);
      if (own || (with_neighbours && is_of_interest(instruction))) {
        add_view(job, point, glimpse, own);
      }
    }
  }

  // Nothing if the samples cannot have it. The site's own registers are asked for all the same, so
  // that they count as not collected.
  std::optional<Slot> slot_for(const Job& job, RegisterUse use, const Whereabouts& where,
                               bool own) const {
    const Routine& routine = routines_[job.routine];
    const Event& event = event_of(routine);
    Slot slot;
    if (where.kind == Whereabouts::Kind::kRegister) {
      if (use.in_memory()) use.file = RegisterFile::kVector;
      use.number = where.number;
      if (!own && !is_recorded(use, event)) return std::nullopt;
    } else if (where.kind == Whereabouts::Kind::kMemory && event.has(Field::kRaw) &&
               event.type == EventType::kSoftware) {
      const FlowGraph& graph = routine.body->graph();
      const uint64_t reader = graph.steps()[where.reader].address;
      const uint32_t first = graph.blocks()[graph.block_of(where.reader)].first;
      use.file = RegisterFile::kNone;
      use.number = 0;
      slot.ahead = where.ahead;
      slot.into_block = static_cast<uint16_t>(reader - graph.steps()[first].address);
      slot.offset = static_cast<int32_t>(reader - job.site->address);
    } else {
      return std::nullopt;
    }
    slot.use = use;
    return slot;
  }

  static uint16_t share_slot(Point& point, const Slot& slot) {
    const auto identity = [](const Slot& s) {
      return std::tuple(s.use.file, s.use.number, s.use.first_bit, s.use.type.kind,
                        s.use.type.bytes, s.use.lanes, s.has_lanes, s.ahead, s.offset);
    };
    const auto found = std::ranges::find(point.slots, identity(slot), identity);
    if (found != point.slots.end()) return found - point.slots.begin();
    point.slots.push_back(slot);
    return point.slots.size() - 1;
  }

  // Without a glimpse, the site is not decoded.
  void add_view(const Job& job, Point& point, const std::optional<Glimpse>& glimpse, bool own) {
    const Routine& routine = routines_[job.routine];
    const uint64_t address =
        glimpse ? routine.body->graph().steps()[glimpse->step].address : job.site->address;
    const uint32_t number = node_for(job.routine, address, glimpse.has_value());
    const Node& node = plan_.nodes[number];
    if (!own && node.roles.mask != 0 &&
        glimpse->operands[std::countr_zero(node.roles.mask)].kind == Whereabouts::Kind::kNowhere) {
      return;
    }
    View view{number, static_cast<uint16_t>(point.links.size()), Link::kAbsent, own};
    const auto link_to = [&](const RegisterUse& use, const Whereabouts& where, bool lanes) {
      auto slot = slot_for(job, use, where, own);
      if (!slot) return Link::kAbsent;
      slot->has_lanes = lanes || (use.role == Role::kMask && use.file == RegisterFile::kVector);
      return share_slot(point, *slot);
    };

    bool shows_something = own;
    const size_t operands = node.instruction->operands.size();
    for (size_t k = 0; k < node.watches.size(); ++k) {
      const RegisterUse& use = node.watches[k];
      Whereabouts where;
      if (k < operands && (own || !divides_integers(*node.instruction) || use.is_divisor)) {
        where = glimpse->operands[k];
      } else if (own && !(job.site->after && node.instruction->written[use.index()])) {
        where = {Whereabouts::Kind::kRegister, use.number};
      }
      Link link{link_to(use, where, k < operands && (node.roles.lanes >> k & 1) != 0)};
      if (link.slot != Link::kAbsent) {
        shows_something = true;
        uint64_t& profiled = profiled_[node.first_counter + k];
        const bool in_demand = node.detailed || is_of_interest(*node.instruction);
        link.profiled = (own && in_demand) || profiled < kProfiledSamples;
        if (link.profiled) profiled += job.site->samples;
      }
      point.links.push_back(link);
    }
    if (const auto& mask = node.flow->inherited_mask) {
      view.inherited_mask = link_to(*mask, glimpse->inherited_mask, false);
      shows_something |= view.inherited_mask != Link::kAbsent;
    }

    if (!shows_something) return point.links.resize(view.first_link);
    point.views.push_back(view);
    ++views_;
  }

  Plan& plan_;
  const Inputs& inputs_;
  const Census& census_;
  std::vector<Routine>& routines_;
  size_t views_ = 0;
  std::vector<uint64_t> profiled_;  // by counter: the samples that it will get
  std::pair<uint32_t, uint32_t> entered_{kNone, kNone};
  uint32_t float_node_ = kNone;
};

}  // namespace

Roles::Roles(const Instruction& instruction) {
  const unsigned width = instruction.traits.lanes;
  for (size_t k = 0; k < instruction.operands.size(); ++k) {
    const RegisterUse& use = instruction.operands[k];
    const auto bit = static_cast<uint8_t>(1U << k);
    if (use.is_divisor) divisor = bit;
    if (use.role == Role::kMask) mask = bit;
    if (width == 0 || use.role == Role::kMask ||
        !(use.file == RegisterFile::kVector || use.in_memory())) {
      continue;
    }
    lanes |= bit;
    if (use.is_number) (use.is_result() ? number_result : number_inputs) |= bit;
    // One lane stands for all, as in a broadcast.
    if (use.shows_zeros && (use.lanes == width || use.lanes == 1)) {
      (use.is_result() ? zero_result : zero_inputs) |= bit;
    }
  }
}

Plan::Plan(Inputs& inputs, const Census& census, Routines& routines) {
  Planner(*this, inputs, census, routines).run();
  for (const RegionCounts& counts : census.regions) {
    Region common = counts.region;
    common.binary = inputs.common(common.binary);
    const auto table = tables.find(common);
    if (table != tables.end()) table_of[counts.region] = &table->second;
  }
}

const Node* Plan::node_at(uint32_t routine, uint64_t address) const {
  const auto found = node_numbers.find({routine, address});
  return found != node_numbers.end() ? &nodes[found->second] : nullptr;
}

Node bare_node(Body* body, uint32_t routine, uint64_t address) {
  static const Instruction kNoInstruction;
  static const ValueFlow kNoFlow;
  const uint32_t step = body != nullptr ? body->graph().step_at(address) : kNone;
  if (step == kNone) {
    return {routine, 0, address, kNone, kNone, &kNoInstruction, &kNoFlow, Roles(kNoInstruction)};
  }
  const uint32_t block = body->graph().block_of(step);
  const Instruction& instruction = body->instruction(block, step);
  return {routine,
          0,
          address,
          step,
          block,
          &instruction,
          &body->flow(block, step),
          Roles(instruction),
          instruction.operands};
}

}  // namespace perfregs::detail
