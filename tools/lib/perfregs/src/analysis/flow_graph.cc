// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/flow_graph.h"

#include <algorithm>
#include <numeric>

namespace perfregs::detail {
namespace {

bool falls_through(Flow flow) {
  return flow == Flow::kNext || flow == Flow::kPadding || flow == Flow::kBranch;
}

bool has_target(Flow flow) { return flow == Flow::kBranch || flow == Flow::kJump; }

// A depth-first search over all blocks, from the first one on.
struct Search {
  explicit Search(std::span<Block> blocks) : entered(blocks.size(), kNone), left(blocks.size()) {
    auto order = static_cast<uint32_t>(blocks.size());
    std::vector<std::pair<uint32_t, size_t>> stack;  // a block and its next successor
    const auto enter = [&](uint32_t block) {
      if (entered[block] != kNone) return;
      entered[block] = preorder.size();
      preorder.push_back(block);
      stack.emplace_back(block, 0);
    };
    for (uint32_t root = 0; root < blocks.size(); ++root) {
      for (enter(root); !stack.empty();) {
        const auto [block, next] = stack.back();
        if (next < blocks[block].successors.size()) {
          ++stack.back().second;
          enter(blocks[block].successors[next]);
          continue;
        }
        left[block] = preorder.size();
        blocks[block].order = --order;
        stack.pop_back();
      }
    }
  }

  bool is_under(uint32_t block, uint32_t ancestor) const {
    return entered[block] >= entered[ancestor] && entered[block] < left[ancestor];
  }

  std::vector<uint32_t> preorder;
  std::vector<uint32_t> entered;  // positions in `preorder`
  std::vector<uint32_t> left;
};

}  // namespace

FlowGraph::FlowGraph(const InstructionSet& isa, const ElfFile& file,
                     std::span<const AddressRange> ranges, std::span<const uint64_t> anchors) {
  for (const AddressRange& range : ranges) sweep(isa, file, range, anchors);
  cut_blocks();
  link_blocks();
  find_loops();
}

uint32_t FlowGraph::step_at(uint64_t address) const {
  const auto found = std::ranges::lower_bound(steps_, address, {}, &Step::address);
  return found != steps_.end() && found->address == address ? found - steps_.begin() : kNone;
}

uint32_t FlowGraph::block_of(uint32_t step) const {
  return std::ranges::upper_bound(blocks_, step, {}, &Block::first) - blocks_.begin() - 1;
}

void FlowGraph::sweep(const InstructionSet& isa, const ElfFile& file, AddressRange range,
                      std::span<const uint64_t> anchors) {
  auto anchor = std::ranges::upper_bound(anchors, range.start);
  bool restart = true;
  for (uint64_t address = range.start; address < range.end;) {
    while (anchor != anchors.end() && *anchor <= address) ++anchor;
    const uint64_t next_anchor = anchor != anchors.end() ? *anchor : UINT64_MAX;
    const std::span<const uint8_t> bytes = file.code_at(address);
    const auto step = bytes.empty() ? std::nullopt : isa.step({bytes, address});
    // An instruction that reaches over an anchor is none, unless it is at an anchor itself.
    const bool anchored = anchor != anchors.begin() && anchor[-1] == address;
    const uint64_t room = next_anchor - address;
    if (step && (step->length <= room || anchored)) {
      if (restart) restarts_.push_back(steps_.size());
      steps_.push_back(*step);
    }
    restart = !step || step->length > room;
    address = restart ? next_anchor : address + step->length;
  }
}

void FlowGraph::cut_blocks() {
  std::vector<bool> leads(steps_.size() + 1);
  for (const uint32_t step : restarts_) leads[step] = true;
  for (uint32_t n = 0; n < steps_.size(); ++n) {
    const Step& step = steps_[n];
    if (step.flow != Flow::kNext && step.flow != Flow::kPadding) leads[n + 1] = true;
    const uint32_t target = has_target(step.flow) ? step_at(step.target) : kNone;
    if (target != kNone) leads[target] = true;
    // The padding after a jump is a block of its own.
    if (n != 0 && steps_[n - 1].flow == Flow::kPadding && step.flow != Flow::kPadding) {
      uint32_t first = n - 1;
      while (!leads[first] && steps_[first - 1].flow == Flow::kPadding) --first;
      if (first != 0 && !falls_through(steps_[first - 1].flow)) leads[n] = true;
    }
  }
  for (uint32_t n = 0; n < steps_.size(); ++n) {
    if (leads[n] || blocks_.back().size() == kLongestBlock) blocks_.push_back({n, n});
    ++blocks_.back().end;
  }
  for (const uint32_t step : restarts_) blocks_[block_of(step)].open = true;
}

void FlowGraph::link_blocks() {
  const auto link = [&](uint32_t from, uint32_t to) {
    if (std::ranges::count(blocks_[to].predecessors, from) != 0) return;
    blocks_[from].successors.push_back(to);
    blocks_[to].predecessors.push_back(from);
  };
  for (uint32_t n = 0; n < blocks_.size(); ++n) {
    const Step& last = steps_[blocks_[n].end - 1];
    const uint32_t target = has_target(last.flow) ? step_at(last.target) : kNone;
    if (target != kNone) link(n, block_of(target));
  }

  uint32_t indirect_jump = kNone;
  for (uint32_t n = 0; n < blocks_.size(); ++n) {
    Block& block = blocks_[n];
    const Step& last = steps_[block.end - 1];
    if (block.predecessors.empty() && !block.open) {
      if (steps_[block.first].flow == Flow::kPadding && last.flow == Flow::kPadding) continue;
      // It is most likely a case of the switch before it, which matters for finding loops.
      if (indirect_jump != kNone) link(indirect_jump, n);
      block.open = true;
    }
    if (last.flow == Flow::kIndirectJump) indirect_jump = n;
    const bool adjoins =
        block.end < steps_.size() && steps_[block.end].address == last.address + last.length;
    if (adjoins && falls_through(last.flow)) link(n, n + 1);
  }
}

// A block heads a loop if it has an edge from a block under it in the search. The loop is what lies
// under it and leads to that edge. Inner loops are found first, and then count as one block.
void FlowGraph::find_loops() {
  const Search search(blocks_);
  std::vector<uint32_t> merged_into(blocks_.size());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  const auto outermost = [&](uint32_t block) {
    while (merged_into[block] != block)
      block = merged_into[block] = merged_into[merged_into[block]];
    return block;
  };

  for (auto at = search.preorder.rbegin(); at != search.preorder.rend(); ++at) {
    const uint32_t header = *at;
    std::vector<uint32_t> pending = blocks_[header].predecessors;
    std::erase_if(pending, [&](uint32_t block) { return !search.is_under(block, header); });
    if (pending.empty()) continue;

    const auto loop = static_cast<uint32_t>(loops_.size());
    loops_.push_back({header, kNone, {UINT64_MAX, 0}});
    blocks_[header].heads_loop = true;
    blocks_[header].loop = loop;
    while (!pending.empty()) {
      const uint32_t member = outermost(pending.back());
      pending.pop_back();
      if (member == header || !search.is_under(member, header)) continue;
      merged_into[member] = header;
      Block& block = blocks_[member];
      (block.heads_loop ? loops_[block.loop].parent : block.loop) = loop;
      pending.insert(pending.end(), block.predecessors.begin(), block.predecessors.end());
    }
  }

  const auto widen = [&](uint32_t loop, AddressRange more) {
    if (loop == kNone) return;
    AddressRange& range = loops_[loop].range;
    range = {std::min(range.start, more.start), std::max(range.end, more.end)};
  };
  for (const Block& block : blocks_) {
    const Step& last = steps_[block.end - 1];
    widen(block.loop, {steps_[block.first].address, last.address + last.length});
  }
  for (const Loop& loop : loops_) widen(loop.parent, loop.range);
}

}  // namespace perfregs::detail
