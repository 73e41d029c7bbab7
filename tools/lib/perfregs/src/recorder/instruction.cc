// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>

namespace perfregs::detail::recorder {
namespace {

uint8_t gpr_number(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? whole - ZYDIS_REGISTER_RAX
                                                              : Instruction::kNoGpr;
}

Instruction::Action action_of(ZydisMnemonic mnemonic) {
  using Action = Instruction::Action;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
      return Action::kMove;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      return Action::kMoveSigned;
    case ZYDIS_MNEMONIC_LEA:
      return Action::kLoadAddress;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC:
      return Action::kAdd;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_CMP:
      return Action::kSubtract;
    case ZYDIS_MNEMONIC_IMUL:
      return Action::kMultiply;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
      return Action::kAnd;
    case ZYDIS_MNEMONIC_OR:
      return Action::kOr;
    case ZYDIS_MNEMONIC_XOR:
      return Action::kXor;
    case ZYDIS_MNEMONIC_SHL:
      return Action::kShiftLeft;
    case ZYDIS_MNEMONIC_SHR:
      return Action::kShiftRight;
    case ZYDIS_MNEMONIC_SAR:
      return Action::kShiftRightSigned;
    default:
      return Action::kOther;
  }
}

Instruction::Operand operand_of(const ZydisDecodedOperand& operand) {
  using Kind = Instruction::Operand::Kind;
  const auto bytes = static_cast<uint8_t>(operand.size / 8);
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    return {.kind = Kind::kImmediate, .bytes = 8, .immediate = operand.imm.value.u};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return {.kind = Kind::kMemory, .bytes = bytes};
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return {};
  const ZydisRegister reg = operand.reg.value;
  const bool high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
  if (high_byte || gpr_number(reg) == Instruction::kNoGpr) return {};
  return {.kind = Kind::kGpr, .bytes = bytes, .gpr = gpr_number(reg)};
}

void describe_arithmetic(const ZydisDecodedInstruction& info,
                         std::span<const ZydisDecodedOperand> operands, Instruction& result) {
  result.action = action_of(info.mnemonic);
  if (result.action == Instruction::Action::kMultiply && info.operand_count_visible == 1) {
    result.action = Instruction::Action::kOther;
  }
  if (result.action == Instruction::Action::kOther) return;
  result.left = result.destination = operand_of(operands[0]);
  result.source = operand_of(operands[1]);
  if (info.mnemonic == ZYDIS_MNEMONIC_INC || info.mnemonic == ZYDIS_MNEMONIC_DEC) {
    result.source = {.kind = Instruction::Operand::Kind::kImmediate, .bytes = 8, .immediate = 1};
  } else if (info.operand_count_visible == 3) {
    result.left = std::exchange(result.source, operand_of(operands[2]));
  }
}

Instruction::Access access_of(const ZydisDecodedInstruction& info,
                              const ZydisDecodedOperand& operand, uint64_t next) {
  using Segment = Instruction::Access::Segment;
  const auto& memory = operand.mem;
  const ZydisInstructionCategory category = info.meta.category;
  const bool real = memory.type != ZYDIS_MEMOP_TYPE_AGEN && category != ZYDIS_CATEGORY_WIDENOP &&
                    category != ZYDIS_CATEGORY_NOP && category != ZYDIS_CATEGORY_PREFETCH;
  const bool relative = memory.base == ZYDIS_REGISTER_RIP || memory.base == ZYDIS_REGISTER_EIP;
  return {.reads = real && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
          .writes = real && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
          .scattered = memory.type == ZYDIS_MEMOP_TYPE_VSIB,
          .segment = memory.segment == ZYDIS_REGISTER_FS   ? Segment::kFs
                     : memory.segment == ZYDIS_REGISTER_GS ? Segment::kGs
                                                           : Segment::kFlat,
          .base = gpr_number(memory.base),
          .index = gpr_number(memory.index),
          .scale = memory.scale,
          .address_bytes = static_cast<uint8_t>(info.address_width / 8),
          .bytes = static_cast<uint16_t>(operand.size / 8),
          .displacement = memory.disp.value + (relative ? next : 0)};
}

void describe_operand(const ZydisDecodedInstruction& info, const ZydisDecodedOperand& operand,
                      Instruction& result) {
  const bool written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    if (operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
      result.memory = access_of(info, operand, result.next());
    } else if (written) {
      result.flow = Instruction::Flow::kUnknown;
    }
  } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
    result.uses_vectors |= kind >= ZYDIS_REGCLASS_X87 && kind <= ZYDIS_REGCLASS_ZMM;
    if (written) result.written_gprs |= 1U << gpr_number(operand.reg.value);
    if (written && kind == ZYDIS_REGCLASS_IP) result.flow = Instruction::Flow::kUnknown;
    if (written && operand.reg.value == ZYDIS_REGISTER_SS) result.can_be_stepped = false;
  }
}

void describe_flow(const ZydisDecodedInstruction& info, const ZydisDecodedOperand& first,
                   Instruction& result) {
  constexpr uint16_t kTrapFlag = 1 << 8;
  const ZydisInstructionCategory category = info.meta.category;
  // These are the opcodes of Jcc, as opposed to LOOP and JRCXZ.
  const unsigned row = info.opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7;
  if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET) {
    result.flow = Instruction::Flow::kCallOrReturn;
  } else if (info.mnemonic == ZYDIS_MNEMONIC_JMP && first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    result.flow = Instruction::Flow::kJump;
    result.target = result.next() + first.imm.value.u;
  } else if (category == ZYDIS_CATEGORY_COND_BR && info.opcode >> 4 == row) {
    result.flow = Instruction::Flow::kBranch;
    result.target = result.next() + first.imm.value.u;
    result.condition = info.opcode & 0xf;
  }
  if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT ||
      info.mnemonic == ZYDIS_MNEMONIC_XBEGIN ||
      ((result.tested_flags | result.written_flags) & kTrapFlag) != 0) {
    result.can_be_stepped = false;
    result.flow = Instruction::Flow::kUnknown;
  }
}

std::optional<Instruction> decode_bytes(std::span<const std::byte> bytes, uint64_t address,
                                        bool is_64_bit) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                   is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &info, operands.data()))) {
    return std::nullopt;
  }
  Instruction result;
  result.address = address;
  result.length = info.length;
  if (const ZydisAccessedFlags* const flags = info.cpu_flags) {
    result.tested_flags = flags->tested;
    result.written_flags = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
  }
  for (const ZydisDecodedOperand& operand : std::span(operands).first(info.operand_count)) {
    describe_operand(info, operand, result);
  }
  describe_arithmetic(info, operands, result);
  describe_flow(info, operands[0], result);
  return result;
}

}  // namespace

std::optional<Instruction> Decoder::decode(Memory& memory, uint64_t address, bool is_64_bit) {
  decltype(Entry::bytes) buffer{};
  const std::span<const std::byte> bytes = memory.read(address, buffer);
  Entry& entry = entries_[address % entries_.size()];
  const Instruction& known = entry.instruction;
  if (known.address != address || known.length == 0 || known.length > bytes.size() ||
      entry.is_64_bit != is_64_bit ||
      !std::equal(buffer.begin(), buffer.begin() + known.length, entry.bytes.begin())) {
    const std::optional<Instruction> decoded = decode_bytes(bytes, address, is_64_bit);
    if (!decoded) return std::nullopt;
    entry = {buffer, is_64_bit, *decoded};
  }
  return known;
}

}  // namespace perfregs::detail::recorder
