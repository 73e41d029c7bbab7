// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/decoder.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "analysis/semantics.h"

namespace perfregs {
namespace {

ZydisDecoder decoder_for(const Code& code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder,
                   code.is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                   code.is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  return decoder;
}

struct Decoded {
  bool decode(const Code& code) {
    const ZydisDecoder decoder = decoder_for(code);
    ZydisDecoderContext context;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.bytes.data(),
                                                      code.bytes.size(), &info)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &info, storage.data(),
                                                   info.operand_count));
  }

  std::span<ZydisDecodedOperand> operands() { return {storage.data(), info.operand_count}; }

  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;
};

// Zydis counts the lanes that a merging mask keeps as a read of the destination. Whether that is a
// real input shows in the same instruction without its mask.
void forget_merge_read(const Code& code, Decoded& decoded) {
  const ZydisDecodedInstruction& info = decoded.info;
  if (info.meta.category == ZYDIS_CATEGORY_AVX2GATHER) {
    decoded.storage[0].actions = ZYDIS_OPERAND_ACTION_WRITE;
  }
  if (info.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX ||
      info.avx.mask.mode != ZYDIS_MASK_MODE_MERGING) {
    return;
  }
  constexpr uint8_t kMaskBits = 0x07;  // EVEX.aaa, in the last byte of the prefix
  std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  std::copy_n(code.bytes.begin(), info.length, bytes.begin());
  bytes[info.raw.evex.offset + 3] &= ~kMaskBits;

  Decoded unmasked;
  if (!unmasked.decode({bytes, code.address, code.is_64_bit}) || !reads(unmasked.storage[0])) {
    decoded.storage[0].actions = ZYDIS_OPERAND_ACTION_WRITE;
  }
}

}  // namespace

Glance glance_at(const Code& code) {
  ZydisDecoder decoder = decoder_for(code);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  ZydisDecodedInstruction info;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.bytes.data(),
                                                  code.bytes.size(), &info))) {
    return Glance::kUndecodable;
  }
  if (info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return Glance::kMayUseVectors;
  // 0F 80 to 0F BF are jumps, SETcc, bit tests and extensions; 0F 4x is CMOVcc.
  const bool common =
      info.opcode_map == ZYDIS_OPCODE_MAP_0F && (info.opcode >> 6 == 2 || info.opcode >> 4 == 4);
  return info.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || common ? Glance::kPlain
                                                               : Glance::kMayUseVectors;
}

std::optional<Instruction> decode(const Code& code, bool after) {
  Decoded decoded;
  if (!decoded.decode(code)) return std::nullopt;
  forget_merge_read(code, decoded);

  Instruction instruction = interpret(decoded.info, decoded.operands(), after);
  instruction.length = decoded.info.length;
  const ZydisDecodedOperand& target = decoded.storage[0];
  if (instruction.traits.operation == Operation::kCall &&
      target.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    instruction.call_target = code.address + decoded.info.length + target.imm.value.s;
  }
  return instruction;
}

std::string disassemble(const Code& code) {
  Decoded decoded;
  if (!decoded.decode(code)) return {};
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                            ZYDIS_PADDING_DISABLED);
  std::array<char, 256> text{};
  ZydisFormatterFormatInstruction(&formatter, &decoded.info, decoded.storage.data(),
                                  decoded.info.operand_count_visible, text.data(), text.size(),
                                  code.address, nullptr);
  return text.data();
}

std::string register_name(const RegisterUse& operand) {
  if (operand.visibility == Operand::Visibility::kMemory) return "memory";
  return ZydisRegisterGetString(static_cast<ZydisRegister>(operand.decoder_id));
}

}  // namespace perfregs
