// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "analysis/x86/semantics.h"
#include "analysis/x86/x86.h"

namespace perfregs::detail::x86 {
namespace {

struct Decoded {
  bool decode(const ZydisDecoder& decoder, std::span<const uint8_t> bytes) {
    ZydisDecoderContext context;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data(),
                                                      bytes.size(), &info)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &info, storage.data(),
                                                   info.operand_count));
  }

  std::span<ZydisDecodedOperand> operands() { return {storage.data(), info.operand_count}; }

  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;
};

// Whether the first bytes show one of the common integer instructions of 64-bit code. That spares
// a large program most of its decoding.
bool is_plainly_integer(std::span<const uint8_t> bytes) {
  if (bytes.size() < ZYDIS_MAX_INSTRUCTION_LENGTH) return false;
  size_t at = bytes[0] == 0x66 ? 1 : 0;
  if (bytes[at] >> 4 == 4) ++at;  // REX
  const unsigned opcode = bytes[at];
  if (opcode == 0x0f) {
    // Conditional moves, jumps and SETcc; MOVZX and MOVSX; a long NOP; IMUL.
    const unsigned second = bytes[at + 1];
    return second >> 4 == 4 || second >> 5 == 4 || (second & 0xf6) == 0xb6 || second == 0x1f ||
           second == 0xaf;
  }
  if (opcode < 0x40) return (opcode & 7) < 6;  // ADD to CMP
  constexpr std::string_view kOthers =
      "\x63\x69\x6b\x80\x81\x83\x84\x85\x88\x89\x8a\x8b\x8d\x90\x98\x99\xa8\xa9\xc0\xc1\xc3\xc6\xc7"
      "\xc9\xd1\xd3\xe8\xe9\xeb\xf6\xf7\xff";
  return opcode >> 4 == 5 || opcode >> 4 == 7 || opcode >> 4 == 0xb ||
         kOthers.find(static_cast<char>(opcode)) != std::string_view::npos;
}

bool may_use_vectors(const ZydisDecodedInstruction& info) {
  if (info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return true;
  // D8 to DF are the x87's.
  if (info.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT) return info.opcode >> 3 == 0xd8 >> 3;
  // 0F 80 to 0F BF are jumps, SETcc, bit tests and extensions; 0F 4x is CMOVcc; 0F 1E and 1F NOPs.
  return info.opcode_map != ZYDIS_OPCODE_MAP_0F ||
         (info.opcode >> 6 != 2 && info.opcode >> 4 != 4 && info.opcode >> 1 != 0x1e >> 1);
}

Flow flow_of(const ZydisDecodedInstruction& info) {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return Flow::kPadding;
    case ZYDIS_MNEMONIC_JMP:
      return info.raw.imm[0].is_relative != 0 ? Flow::kJump : Flow::kIndirectJump;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
      return Flow::kStop;
    case ZYDIS_MNEMONIC_CALL:
      return Flow::kNext;
    default:
      return info.raw.imm[0].is_relative != 0 ? Flow::kBranch : Flow::kNext;
  }
}

class X86 final : public InstructionSet {
 public:
  explicit X86(bool is_64_bit) : is_64_bit_(is_64_bit) {
    ZydisDecoderInit(&full_, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    minimal_ = full_;
    ZydisDecoderEnableMode(&minimal_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  }

  Glance glance(const Code& code) const override {
    if (is_64_bit_ && is_plainly_integer(code.bytes)) return Glance::kPlain;
    ZydisDecodedInstruction info;
    if (!skim(code, info)) return Glance::kUndecodable;
    return may_use_vectors(info) ? Glance::kMayUseVectors : Glance::kPlain;
  }

  std::optional<Step> step(const Code& code) const override {
    ZydisDecodedInstruction info;
    if (!skim(code, info)) return std::nullopt;
    const bool divides =
        info.mnemonic == ZYDIS_MNEMONIC_DIV || info.mnemonic == ZYDIS_MNEMONIC_IDIV;
    return Step{.address = code.address,
                .target = target_of(code, info),
                .length = info.length,
                .flow = flow_of(info),
                .calls = info.mnemonic == ZYDIS_MNEMONIC_CALL,
                .notable = divides || may_use_vectors(info)};
  }

  std::optional<Instruction> decode(const Code& code) const override {
    Decoded decoded;
    if (!decoded.decode(full_, code.bytes)) return std::nullopt;
    forget_merge_read(code, decoded);
    Instruction instruction = interpret(decoded.info, decoded.operands());
    if (instruction.traits.operation == Operation::kCall) {
      instruction.call_target = target_of(code, decoded.info);
    }
    return instruction;
  }

  std::string disassemble(const Code& code) const override {
    Decoded decoded;
    if (!decoded.decode(full_, code.bytes)) return {};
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

  std::string register_name(const RegisterUse& operand) const override {
    if (operand.in_memory()) return "memory";
    if (operand.decoder_id == 0) return "xmm" + std::to_string(operand.number);
    return ZydisRegisterGetString(static_cast<ZydisRegister>(operand.decoder_id));
  }

  // Legacy SSE code cannot reach the registers from 16 up, and VZEROUPPER leaves them alone.
  bool uppers_in_use(const Registers& registers) const override {
    uint64_t bits = 0;
    for (unsigned n = 0; n < (is_64_bit_ ? 16U : 8U); ++n) {
      const std::span<const uint64_t> vector = registers.vector(n);
      for (size_t qword = 2; qword < vector.size(); ++qword) bits |= vector[qword];
    }
    return bits != 0;
  }

  // GCC's and Clang's crtfastmath.o do STMXCSR, OR with 0x8040, and LDMXCSR, on a stack slot.
  bool sets_flush_mode(std::span<const uint8_t> code) const override {
    constexpr std::string_view kBothBits("\x40\x80\x00\x00\x0f\xae\x54\x24", 8);
    return memmem(code.data(), code.size(), kBothBits.data(), kBothBits.size()) != nullptr;
  }

 private:
  bool skim(const Code& code, ZydisDecodedInstruction& info) const {
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&minimal_, nullptr, code.bytes.data(),
                                                      code.bytes.size(), &info));
  }

  static uint64_t target_of(const Code& code, const ZydisDecodedInstruction& info) {
    const auto& immediate = info.raw.imm[0];
    return immediate.is_relative != 0 ? code.address + info.length + immediate.value.u : 0;
  }

  // Zydis counts the lanes that a merging mask keeps as a read of the destination. Whether that is
  // a real input shows in the same instruction without its mask.
  void forget_merge_read(const Code& code, Decoded& decoded) const {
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
    if (!unmasked.decode(full_, bytes) || !reads(unmasked.storage[0])) {
      decoded.storage[0].actions = ZYDIS_OPERAND_ACTION_WRITE;
    }
  }

  bool is_64_bit_;
  ZydisDecoder full_{};
  ZydisDecoder minimal_{};
};

}  // namespace

const InstructionSet& instruction_set(bool is_64_bit) {
  static const X86 kLegacy(false);
  static const X86 kLong(true);
  return is_64_bit ? kLong : kLegacy;
}

}  // namespace perfregs::detail::x86
