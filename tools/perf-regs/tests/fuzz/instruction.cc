// SPDX-License-Identifier: GPL-2.0
// Takes arbitrary bytes for one instruction. The three ways to decode it must agree, and its
// operands must lie within the registers that the analysis will read.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "analysis/x86/x86.h"

namespace perfregs::detail {
namespace {

struct Checker {
  void require(bool condition, const char* rule) const {
    if (condition) return;
    std::fprintf(stderr, "%s: %s\n", set.disassemble(code).c_str(), rule);
    std::abort();
  }

  void check(const RegisterUse& use) const {
    require(use.bytes() != 0, "an operand has a size");
    // A far pointer in memory has six bytes.
    require(use.in_memory() || std::has_single_bit(use.type.bytes), "a register has plain lanes");
    require(!set.register_name(use).empty(), "an operand has a name");
    switch (use.file) {
      case RegisterFile::kGpr:
        return require(use.number < 64 && use.first_bit + use.bytes() * 8 <= 64, "it fits a GPR");
      case RegisterFile::kPredicate:
        return require(use.number < 8 && use.bytes() <= 8, "it fits a mask register");
      default:
        return require(use.number < 32 && use.bytes() <= 64, "it fits a ZMM register");
    }
  }

  void check(const Instruction& instruction, const Step& step) const {
    const std::vector<RegisterUse>& uses = instruction.operands;
    require(step.length != 0 && step.length <= code.bytes.size(), "it lies within the code");
    require(uses.size() <= Instruction::kMaxOperands, "it has few operands");
    require(std::ranges::is_sorted(uses, {}, &RegisterUse::is_result), "the inputs come first");
    for (const RegisterUse& use : uses) {
      check(use);
      require(!use.is_result() || use.in_memory() || instruction.written[use.index()],
              "a result is written");
    }
    const bool needs_a_look =
        instruction.traits.other_unit ||
        std::ranges::count(uses, RegisterFile::kVector, &RegisterUse::file) != 0;
    require(!needs_a_look || (step.notable && set.glance(code) == Glance::kMayUseVectors),
            "the quick decoders do not pass over vectors and floats");
    require(step.calls == (instruction.traits.operation == Operation::kCall), "a call is a call");
  }

  const InstructionSet& set;
  Code code;
};

}  // namespace
}  // namespace perfregs::detail

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfregs::detail;
  if (size == 0) return 0;
  const Checker checker{x86::instruction_set(data[0] % 2 != 0), {{data + 1, size - 1}, 0x401000}};
  const auto step = checker.set.step(checker.code);
  const auto instruction = checker.set.decode(checker.code);
  if (!instruction) return 0;
  checker.require(step.has_value(), "what decodes has a length");
  checker.require(!checker.set.disassemble(checker.code).empty(), "what decodes has a text");
  if (step) checker.check(*instruction, *step);
  return 0;
}
