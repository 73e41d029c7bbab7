// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/x86_prologue.h"

#include <Zydis/Zydis.h>

#include <array>

namespace perfregs::detail {
namespace {

constexpr unsigned kStackPointer = 7;
constexpr unsigned kFirstXmm = 17;
constexpr unsigned kRegisters = kFirstXmm + 16;
constexpr unsigned kLongestPrologue = 64;  // instructions

std::optional<unsigned> dwarf_number(ZydisRegister name) {
  constexpr std::array<unsigned, 8> kLowGprs = {0, 2, 1, 3, 7, 6, 4, 5};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  const unsigned id = static_cast<uint8_t>(ZydisRegisterGetId(whole));
  const ZydisRegisterClass file = ZydisRegisterGetClass(whole);
  if (id >= 16) return std::nullopt;
  if (file == ZYDIS_REGCLASS_ZMM) return kFirstXmm + id;
  if (file == ZYDIS_REGCLASS_GPR64) return id < kLowGprs.size() ? kLowGprs[id] : id;
  return std::nullopt;
}

// These leave the low bits of their source in their destination.
bool is_copy(const ZydisDecodedInstruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVAPS:
      return instruction.operand_count_visible == 2;
    default:
      return false;
  }
}

}  // namespace

class X86Prologue::Tracer {
 public:
  explicit Tracer(X86Prologue& result) : result_(result) {}

  void step(const ZydisDecodedInstruction& instruction, const ZydisDecodedOperand* operands) {
    const ZydisDecodedOperand& target = operands[0];
    const ZydisDecodedOperand& source = operands[1];
    const ZydisMnemonic mnemonic = instruction.mnemonic;
    const bool immediate =
        instruction.operand_count_visible == 2 && source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
      result_.registers_[kStackPointer].second -= 8;
    } else if (is_copy(instruction)) {
      write(target, read(source));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
      write(target, address_of(source));
    } else if (immediate && (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD)) {
      const auto [base, offset] = read(target);
      const uint64_t amount = source.imm.value.u;
      write(target, {base, mnemonic == ZYDIS_MNEMONIC_ADD ? offset + amount : offset - amount});
    } else if (immediate && mnemonic == ZYDIS_MNEMONIC_AND && target.size == 8 &&
               source.imm.value.u == 1) {
      // Clang's way with a bool, which leaves it as it is.
    } else {
      for (const ZydisDecodedOperand& operand : std::span(operands, instruction.operand_count)) {
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) write(operand, unknown());
      }
    }
  }

 private:
  Value unknown() { return {next_unknown_++, 0}; }

  Value value_of(ZydisRegister name) {
    const auto number = dwarf_number(name);
    const bool high_byte = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    return number && !high_byte ? result_.registers_[*number] : unknown();
  }

  Value read(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? value_of(operand.reg.value) : unknown();
  }

  Value address_of(const ZydisDecodedOperand& operand) {
    if (operand.mem.index != ZYDIS_REGISTER_NONE) return unknown();
    const auto [base, offset] = value_of(operand.mem.base);
    return {base, offset + operand.mem.disp.value};
  }

  void write(const ZydisDecodedOperand& operand, Value value) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      result_.first_stores_.try_emplace(address_of(operand), Store{value, operand.size / 8U});
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (const auto number = dwarf_number(operand.reg.value)) result_.registers_[*number] = value;
    }
  }

  X86Prologue& result_;
  unsigned next_unknown_ = kRegisters;
};

X86Prologue::X86Prologue(std::span<const uint8_t> code) {
  for (unsigned n = 0; n < kRegisters; ++n) registers_[n] = {n, 0};
  registers_[kFrameAddress] = {kStackPointer, 8};

  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Tracer tracer(*this);
  for (unsigned n = 0; n < kLongestPrologue; ++n) {
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                             operands.data())) ||
        instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE ||
        instruction.mnemonic == ZYDIS_MNEMONIC_POP ||
        instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
      break;
    }
    // In a short function, the release of the frame comes before any branch.
    if (instruction.mnemonic == ZYDIS_MNEMONIC_ADD && !first_stores_.empty() &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operands[0].reg.value == ZYDIS_REGISTER_RSP) {
      break;
    }
    tracer.step(instruction, operands.data());
    code = code.subspan(instruction.length);
  }
}

std::optional<unsigned> X86Prologue::source_of(unsigned base, int64_t offset, unsigned size) const {
  const auto known = registers_.find(base);
  if (known == registers_.end()) return std::nullopt;
  const auto store = first_stores_.find({known->second.first, known->second.second + offset});
  if (store == first_stores_.end() || store->second.size != size) return std::nullopt;
  const auto [source, added] = store->second.value;
  if (source >= kRegisters || source == kStackPointer || added != 0) return std::nullopt;
  return source;
}

}  // namespace perfregs::detail
