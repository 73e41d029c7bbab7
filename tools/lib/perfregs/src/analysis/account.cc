// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/account.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/sums.h"
#include "analysis/unseen.h"
#include "analysis/verdict.h"

namespace perfregs::detail {
namespace {

bool has_width(const Instruction& instruction) {
  return instruction.traits.width != Width::kNone && !instruction.traits.width_is_incidental;
}

// Notes what the event would have had to ask for to show an instruction's operands.
void note_lacking(const Instruction& instruction, uint64_t samples, EventReport& report) {
  bool vectors = false;
  bool masks = false;
  for (const RegisterUse& use : instruction.operands) {
    if (use.in_memory() || use.file == RegisterFile::kGpr || is_recorded(use, report.attributes)) {
      continue;
    }
    (use.file == RegisterFile::kVector ? vectors : masks) = true;
    if (use.file != RegisterFile::kVector) continue;
    // perf records the registers from 16 up only as part of "zmm".
    report.vector_qwords_needed =
        std::max({report.vector_qwords_needed, std::bit_ceil((use.bytes() + 7) / 8),
                  use.number < 16 ? 2U : 8U});
  }
  if (vectors) report.lacking_vectors += samples;
  if (masks) report.lacking_masks += samples;
}

// One sample is evidence on many instructions, but it is still one sample.
void count_once(Usage& usage) {
  const auto shrink = [&](uint64_t total, std::initializer_list<uint64_t*> parts) {
    if (total <= usage.samples) return;
    const double scale = static_cast<double>(usage.samples) / static_cast<double>(total);
    for (uint64_t* part : parts) *part = std::llround(static_cast<double>(*part) * scale);
  };
  LaneValues& values = usage.values;
  for (Figure* figure :
       {&usage.mask, &values.zero, &values.denormal, &values.nan, &values.infinite}) {
    shrink(figure->samples, {&figure->samples, &figure->matching_samples});
  }
  for (Coverage* some : {&usage.mask_registers, &usage.value_registers}) {
    shrink(some->exact + some->skidded + some->not_collected,
           {&some->exact, &some->skidded, &some->not_collected});
  }
}

class Accountant {
 public:
  Accountant(const Sources& sources, uint32_t routine, EventReport* event)
      : sources_(sources),
        number_(routine),
        routine_(sources.routines.list[routine]),
        event_(event) {}

  Accounts run() && {
    for (const Site& site : routine_.sites) add_site(site);
    for (uint32_t block = 0; block < routine_.block_loads.size(); ++block) {
      if (routine_.block_loads[block].samples != 0) add_block(block);
    }
    add_figures();
    for (auto& [loop, account] : accounts_.by_loop) count_once(account.usage);
    count_once(accounts_.total);
    if (event_ != nullptr) event_->float_work += accounts_.total.float_work;
    return std::move(accounts_);
  }

 private:
  const FlowGraph& graph() const { return routine_.body->graph(); }
  uint32_t loop_of(uint32_t block) const {
    return block != kNone ? graph().blocks()[block].loop : kNone;
  }

  template <typename Change>
  void book(uint32_t block, const Change& change) {
    change(accounts_.by_loop[loop_of(block)].usage);
    change(accounts_.total);
  }

  void add_site(const Site& site) {
    const uint32_t step = routine_.step_of(site);
    const uint32_t block = step != kNone ? graph().block_of(step) : kNone;
    const Instruction* const instruction =
        step != kNone && site.may_use_vectors ? &routine_.body->instruction(block, step) : nullptr;
    const bool decoded = site.code == InstructionReport::Code::kDecoded;
    const bool in_kernel = routine_.binary != nullptr && routine_.binary->in_kernel();
    book(block, [&](Usage& usage) {
      usage.samples += site.samples;
      usage.weight += site.weight;
      if (instruction != nullptr && has_width(*instruction)) {
        usage.widths[static_cast<size_t>(instruction->traits.width)] += site.samples;
      }
      if (decoded) return;
      usage.undecoded += site.samples;
      // The kernel does next to no floating-point arithmetic.
      if (in_kernel || is_trap(sources_.inputs.events()[routine_.event])) return;
      usage.float_work.weight += site.weight;
      usage.float_work.unseen[static_cast<size_t>(Unseen::kNoCode)] += site.weight;
    });
    if (event_ == nullptr) return;
    if (site.code == InstructionReport::Code::kUndecodable) event_->undecodable += site.samples;
    if (instruction != nullptr) note_lacking(*instruction, site.samples, *event_);
  }

  void add_block(uint32_t block) {
    const Block& range = graph().blocks()[block];
    const double weight = routine_.block_loads[block].weight;
    Account& account = accounts_.by_loop[range.loop];
    account.instruction_weight += weight * range.size();
    if (std::ranges::any_of(graph().steps().subspan(range.first, range.size()), &Step::calls)) {
      account.calling_weight += weight;
    }
    if (!routine_.is_notable(block)) return;

    const std::span<const Instruction> instructions = routine_.body->instructions(block);
    const auto with_width = static_cast<double>(std::ranges::count_if(instructions, has_width));
    for (uint32_t n = 0; n < instructions.size(); ++n) {
      const Width width = instructions[n].traits.width;
      const FloatWork work = float_work_of(sources_, number_, block, range.first + n);
      book(block, [&](Usage& usage) {
        usage.float_work += work;
        if (has_width(instructions[n])) {
          usage.width_weights[static_cast<size_t>(width)] += weight / with_width;
        }
      });
      if (event_ == nullptr) continue;
      if (width > Width::k128) event_->widest = std::max(event_->widest, width);
      // The samples may all have fallen on the integer instructions of this block.
      if (work.unseen[static_cast<size_t>(Unseen::kNotRecorded)] > 0) {
        note_lacking(instructions[n], 0, *event_);
      }
    }
  }

  // The zeros of moves count only where there is no arithmetic.
  void add_figures() {
    std::vector<std::pair<const Node*, Usage>> seen;
    std::map<uint32_t, bool> computes;
    const auto is_move = [](const Node& node) {
      return node.instruction->traits.operation == Operation::kMove;
    };
    const Plan& plan = sources_.plan;
    for (auto at = plan.node_numbers.lower_bound({number_, 0});
         at != plan.node_numbers.end() && at->first.first == number_; ++at) {
      const Node& node = plan.nodes[at->second];
      const Evidence* const evidence = sources_.observations.evidence[at->second].get();
      if (!is_move(node) && node.roles.lanes != 0) computes[loop_of(node.block)] = true;
      if (evidence == nullptr || !accounts_.by_loop.contains(loop_of(node.block))) continue;
      Verdict(node, *evidence).describe(seen.emplace_back(&node, Usage()).second);
    }
    for (auto& [node, figures] : seen) {
      if (is_move(*node) && computes[loop_of(node->block)]) figures.values = {};
      book(node->block, [&more = figures](Usage& usage) { usage += more; });
    }
  }

  const Sources& sources_;
  uint32_t number_;
  const Routine& routine_;
  EventReport* event_;
  Accounts accounts_;
};

}  // namespace

Accounts settle(const Sources& sources, uint32_t routine, EventReport* event) {
  return Accountant(sources, routine, event).run();
}

}  // namespace perfregs::detail
