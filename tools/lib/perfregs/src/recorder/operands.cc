// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/operands.h"

#include <algorithm>

#include "recorder/gpr_state.h"

namespace perfregs::detail::recorder {
namespace {

// In each direction.
constexpr size_t kMaxInstructions = 96;
constexpr size_t kMaxOperands = 32;

class OperandSearch {
 public:
  OperandSearch(Decoder& decoder, Memory& memory, const Gprs& gprs)
      : decoder_(decoder), memory_(memory), gprs_(gprs) {}

  // Runs the code in thought, as far as its way is certain. Each instruction is met once at most.
  void look_ahead(size_t limit) {
    GprState state(gprs_);
    std::vector<Store> stores;
    std::vector<uint64_t> met;
    for (uint64_t ip = gprs_.rip; met.size() < limit && found_.size() < kMaxOperands;) {
      const std::optional<Instruction> instruction = decode(ip);
      if (!instruction || std::ranges::count(met, ip) != 0) return;
      met.push_back(ip);
      uses_vectors_ |= instruction->uses_vectors;
      const GprState::Value address = state.address(instruction->memory);
      const bool intact = address && is_intact(*instruction, *address, stores);
      const GprState::Value loaded = intact ? note(*instruction, *address, true) : std::nullopt;
      if (instruction->memory.writes) stores.push_back({address, instruction->memory.bytes});
      const GprState::Value next = successor(*instruction, state);
      if (!next) return;
      state.run(*instruction, loaded);
      ip = *next;
    }
  }

  // Undoes the block's earlier instructions, then runs them again to fill in what they load.
  void look_behind() {
    const std::vector<Instruction> block = block_before_ip();
    std::vector<GprState> states(block.size() + 1, GprState(gprs_));
    for (size_t n = block.size(); n-- > 0;) {
      states[n] = states[n + 1];
      states[n].undo(block[n]);
    }
    for (size_t n = 0; n < block.size(); ++n) {
      GprState after = states[n];
      GprState::Value loaded;
      // A store to an unknown place is taken to spare the pointers and counters that lead to it.
      const GprState::Value address = after.address(block[n].memory);
      if (address && block[n].memory.reads && block[n].written_gprs != 0 &&
          block[n].memory.bytes <= sizeof(uint64_t) &&
          is_intact(block[n], *address, stores_from(n, block, states, false))) {
        loaded = memory_.number(*address, block[n].memory.bytes);
      }
      after.run(block[n], loaded);
      states[n + 1].learn_from(after);
    }
    const size_t limit = found_.size() + kMaxOperands;
    uint64_t stores_origin = UINT64_MAX;
    for (size_t n = block.size(); n-- > 0 && found_.size() < limit;) {
      const GprState::Value address = states[n].address(block[n].memory);
      const uint64_t origin = std::min(states[n].origin(block[n].memory), stores_origin);
      if (block[n].memory.writes) stores_origin = origin;
      if (address && block[n].memory.reads &&
          is_intact(block[n], *address, stores_from(n, block, states, true))) {
        note(block[n], *address, false, block[n].address - std::min(origin, block[n].address));
      }
    }
  }

  std::vector<OperandValue> take() { return std::move(found_); }

 private:
  using Flow = Instruction::Flow;

  struct Store {
    GprState::Value address;
    uint64_t bytes;
  };

  std::optional<Instruction> decode(uint64_t address) {
    return decoder_.decode(memory_, address, gprs_.is_64_bit());
  }

  static bool is_intact(const Instruction& reader, uint64_t address,
                        std::span<const Store> stores) {
    return std::ranges::all_of(stores, [&](const Store& store) {
      return store.address && (*store.address >= address + reader.memory.bytes ||
                               *store.address + store.bytes <= address);
    });
  }

  static std::vector<Store> stores_from(size_t first, std::span<const Instruction> block,
                                        std::span<const GprState> states, bool unknown_too) {
    std::vector<Store> stores;
    for (size_t n = first; n < block.size(); ++n) {
      if (!block[n].memory.writes) continue;
      const GprState::Value address = states[n].address(block[n].memory);
      if (address || unknown_too) stores.push_back({address, block[n].memory.bytes});
    }
    return stores;
  }

  // Records the operand, and returns it if it fits a GPR.
  GprState::Value note(const Instruction& reader, uint64_t address, bool ahead, uint16_t lead = 0) {
    const size_t size = reader.memory.bytes;
    const auto offset = static_cast<int64_t>(reader.address - gprs_.rip);
    if (!reader.memory.reads || size == 0 || size > RecorderData::kMaxOperandBytes ||
        offset != static_cast<int32_t>(offset)) {
      return std::nullopt;
    }
    OperandValue value = {
        static_cast<int32_t>(offset), ahead, static_cast<uint8_t>(size), lead, address, {}};
    if (memory_.read(address, std::span(value.bytes).first(size)).size() != size) {
      return std::nullopt;
    }
    found_.push_back(value);
    return size <= sizeof(uint64_t) ? memory_.number(address, size) : std::nullopt;
  }

  // Integer code is followed out of its block only round a loop, since it is rarely worth the time.
  GprState::Value successor(const Instruction& instruction, const GprState& state) {
    if (instruction.flow == Flow::kNext) return instruction.next();
    if (instruction.flow != Flow::kJump && instruction.flow != Flow::kBranch) return std::nullopt;
    const bool loops = instruction.target <= gprs_.rip && instruction.address >= gprs_.rip;
    if (loops && !loop_start_) loop_start_ = instruction.target;
    const std::optional<bool> taken =
        instruction.flow == Flow::kJump ? true : state.takes(instruction);
    if (!taken || !(uses_vectors_ || (loops && *taken))) return std::nullopt;
    return *taken ? instruction.target : instruction.next();
  }

  // The instructions from `start`, or from the last branch after it, up to the IP. Nothing if
  // decoding misses the IP. Those that begin before `trusted` are left out.
  std::optional<std::vector<Instruction>> straight_code(uint64_t start, uint64_t trusted) {
    std::vector<Instruction> code;
    while (start < gprs_.rip) {
      const std::optional<Instruction> instruction = decode(start);
      if (!instruction) return std::nullopt;
      code.push_back(*instruction);
      if (instruction->flow != Flow::kNext || start < trusted) code.clear();
      start = instruction->next();
    }
    if (start != gprs_.rip) return std::nullopt;
    return code;
  }

  // Without a loop to show where an instruction starts, we guess. Decoding x86 from a wrong byte
  // falls into step within a few instructions, and a reader asks only for those that it knows.
  std::vector<Instruction> block_before_ip() {
    constexpr uint64_t kRunUp = 16;
    const uint64_t farthest = kMaxInstructions * 4;
    if (loop_start_ && gprs_.rip - *loop_start_ <= farthest) {
      if (auto code = straight_code(*loop_start_, 0)) return std::move(*code);
    }
    for (uint64_t distance = uses_vectors_ ? farthest / 2 : 3 * kRunUp; distance > kRunUp;
         distance = distance * 3 / 4) {
      const uint64_t start = gprs_.rip - distance;
      if (auto code = straight_code(start, start + kRunUp)) return std::move(*code);
    }
    return {};
  }

  Decoder& decoder_;
  Memory& memory_;
  const Gprs& gprs_;
  std::vector<OperandValue> found_;
  std::optional<uint64_t> loop_start_;
  bool uses_vectors_ = false;
};

}  // namespace

std::vector<OperandValue> read_operands(Decoder& decoder, Memory& memory, const Gprs& gprs,
                                        Reach reach) {
  OperandSearch search(decoder, memory, gprs);
  search.look_ahead(reach == Reach::kBlock ? kMaxInstructions : 1);
  if (reach == Reach::kBlock) search.look_behind();
  return search.take();
}

}  // namespace perfregs::detail::recorder
