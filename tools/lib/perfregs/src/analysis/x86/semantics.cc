// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/x86/semantics.h"

#include <algorithm>
#include <array>

#include "analysis/x86/mnemonic.h"
#include "analysis/x86/x86.h"

namespace perfregs::detail::x86 {
namespace {

using Kind = ElementType::Kind;
using Role = Operand::Role;

RegisterId locate(ZydisRegister reg) {
  // In the order of their encoding.
  static constexpr std::array<uint8_t, 8> kLowGprs = {kAx, kCx, kDx, kBx, kSp, kBp, kSi, kDi};
  switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64: {
      const unsigned id =
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
      return {RegisterFile::kGpr, id < 8 ? kLowGprs[id] : static_cast<uint8_t>(kR8 + id - 8)};
    }
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
      return {RegisterFile::kVector, static_cast<uint8_t>(ZydisRegisterGetId(reg))};
    case ZYDIS_REGCLASS_MASK:
      return {RegisterFile::kPredicate, static_cast<uint8_t>(ZydisRegisterGetId(reg))};
    default:
      return {};
  }
}

RegisterId locate(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? locate(operand.reg.value) : RegisterId{};
}

unsigned register_bits(ZydisRegister reg) {
  return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

ElementType element_type(const ZydisDecodedOperand& operand) {
  // Bitwise operations have one element as wide as the register.
  if (operand.element_size < 8 || operand.element_size > 64) return {Kind::kBits, 4};
  const auto bytes = static_cast<uint8_t>(operand.element_size / 8);
  switch (operand.element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT16:
    case ZYDIS_ELEMENT_TYPE_FLOAT32:
    case ZYDIS_ELEMENT_TYPE_FLOAT64:
      return {Kind::kFloat, bytes};
    case ZYDIS_ELEMENT_TYPE_UINT:
      return {Kind::kUnsigned, bytes};
    default:
      return {Kind::kSigned, bytes};
  }
}

// The instructions that can raise floating-point exceptions are those that compute. The others
// move bits, which need not be floats even if the mnemonic says so.
bool is_float_arithmetic(const ZydisDecodedInstruction& info, const Mnemonic& mnemonic) {
  if (mnemonic.starts({"cvt", "rcp", "rsqrt"})) return true;
  switch (info.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_SSE2:
    case ZYDIS_EXCEPTION_CLASS_SSE3:
    case ZYDIS_EXCEPTION_CLASS_AVX2:
    case ZYDIS_EXCEPTION_CLASS_AVX3:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
      return mnemonic.float_bytes() != 0;
    default:
      return false;
  }
}

Operation float_operation(const Mnemonic& mnemonic) {
  if (mnemonic.starts({"add", "sub", "hadd", "hsub"})) return Operation::kAdd;
  if (mnemonic.starts({"div"})) return Operation::kDivide;
  if (mnemonic.starts({"sqrt"})) return Operation::kSquareRoot;
  if (mnemonic.starts({"cmp", "comi", "ucomi", "min", "max", "range"})) return Operation::kCompare;
  if (mnemonic.is({"cvtss2sd", "cvtps2pd"})) return Operation::kWiden;
  if (mnemonic.is({"cvtsd2ss", "cvtpd2ps"})) return Operation::kNarrow;
  return Operation::kOther;
}

Operation vector_operation(const Mnemonic& mnemonic, bool float_arithmetic) {
  if (mnemonic.starts({"aes", "sha", "pclmul", "gf2p8"})) return Operation::kCrypto;
  if (mnemonic.has({"mul", "madd", "msub", "dpb", "dpw", "dpp"}) && !mnemonic.has({"multishift"})) {
    return Operation::kMultiply;
  }
  if (float_arithmetic) return float_operation(mnemonic);
  if (mnemonic.starts({"padd", "psub"})) return Operation::kAdd;
  if (mnemonic.starts({"pcmp", "pmin", "pmax", "ptest", "test", "fpclass"})) {
    return Operation::kCompare;
  }
  if (mnemonic.starts({"blend", "pblend", "and", "pand"})) return Operation::kSelect;
  if (mnemonic.has({"mov", "broadcast", "shuf", "unpck", "perm", "ins", "extr", "align", "gather",
                    "scatter", "compress", "expand", "pack", "lddqu"})) {
    return Operation::kMove;
  }
  return Operation::kOther;
}

class Interpreter {
 public:
  Interpreter(const ZydisDecodedInstruction& info, std::span<const ZydisDecodedOperand> operands)
      : info_(info), operands_(operands), mnemonic_(info_.mnemonic) {}

  Instruction run() {
    const ZydisInstructionCategory category = info_.meta.category;
    if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP) return {};
    note_writes();
    const bool has_vector = std::ranges::any_of(operands_, [](const auto& operand) {
      return locate(operand).file == RegisterFile::kVector;
    });
    if (is_zero_idiom()) return std::move(result_);

    if (has_vector) {
      classify_vector();
    } else {
      classify_other();
    }

    std::vector<RegisterUse>& uses = result_.operands;
    uses.reserve(operands_.size() + 1);
    for (const ZydisDecodedOperand& operand : operands_) add(operand);
    if (uses.size() > Instruction::kMaxOperands) uses.resize(Instruction::kMaxOperands);
    std::stable_partition(uses.begin(), uses.end(), [](const auto& u) { return !u.is_result(); });
    traits().copies = is_copy();
    // Making a float of an integer cannot meet a denormal or a NaN.
    traits().float_arithmetic &=
        std::ranges::any_of(uses, [](const auto& u) { return u.is_number && !u.is_result(); });
    return std::move(result_);
  }

 private:
  InstructionTraits& traits() { return result_.traits; }

  void note_writes() {
    for (const ZydisDecodedOperand& operand : operands_) {
      const RegisterId reg = locate(operand);
      if (reg.file != RegisterFile::kNone && writes(operand)) {
        result_.written.set(register_index(reg.file, reg.number));
      }
    }
  }

  void classify_other() {
    const ZydisInstructionCategory category = info_.meta.category;
    if (category == ZYDIS_CATEGORY_CALL) traits().operation = Operation::kCall;
    if (mnemonic_.is({"div", "idiv"})) traits().operation = Operation::kDivide;
    traits().cleans_uppers = mnemonic_.is({"zeroupper", "zeroall"});
    traits().barrier = traits().cleans_uppers || category == ZYDIS_CATEGORY_CALL ||
                       category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT ||
                       mnemonic_.has({"rstor"});
    traits().other_unit = category == ZYDIS_CATEGORY_X87_ALU &&
                          mnemonic_.has({"add", "sub", "mul", "div", "sqrt", "sin", "cos", "tan",
                                         "yl2x", "2xm1", "prem", "scale"});
  }

  // A move of all or the low part of a register or of memory, without a mask.
  bool is_copy() const {
    const std::vector<RegisterUse>& uses = result_.operands;
    return uses.size() == 2 && uses[0].role == Role::kInput && uses[1].is_result() &&
           uses[0].bytes() == uses[1].bytes() && uses[0].file != RegisterFile::kGpr &&
           uses[1].file != RegisterFile::kGpr &&
           (mnemonic_.starts(
                {"movap", "movup", "movdqa", "movdqu", "movntp", "movntdq", "lddqu"}) ||
            mnemonic_.is({"movss", "movsd", "movq", "movd"}));
  }

  bool is_zero_idiom() const {
    if (!mnemonic_.starts({"xor", "pxor"}) || info_.operand_count_visible < 2) return false;
    const ZydisDecodedOperand& a = operands_[info_.operand_count_visible - 2];
    const ZydisDecodedOperand& b = operands_[info_.operand_count_visible - 1];
    return a.type == ZYDIS_OPERAND_TYPE_REGISTER && b.type == a.type && a.reg.value == b.reg.value;
  }

  // The operands that hold data, leaving out an EVEX mask and immediates.
  size_t data_index(const ZydisDecodedOperand& operand) const {
    const bool after_mask = operand.id > 1 && operands_[1].encoding == ZYDIS_OPERAND_ENCODING_MASK;
    return operand.id - (after_mask ? 1 : 0);
  }

  void classify_vector() {
    scalar_ = mnemonic_.is_scalar();
    traits().float_arithmetic = is_float_arithmetic(info_, mnemonic_);
    const Operation operation = vector_operation(mnemonic_, traits().float_arithmetic);
    traits().operation = operation;
    traits().fused = operation == Operation::kMultiply && is_fused();
    traits().absorbs = traits().fused || operation == Operation::kAdd ||
                       operation == Operation::kCompare || mnemonic_.starts({"dpp"});
    if (mnemonic_.starts({"addp", "addss", "addsd", "addsh"})) traits().sign = 1;
    if (mnemonic_.starts({"sub"})) traits().sign = -1;
    traits().blends = mnemonic_.has({"blend"});
    traits().legacy_sse = info_.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;

    unsigned bits = 0;
    unsigned lanes = 0;
    bool uses_memory = false;
    for (const ZydisDecodedOperand& operand : operands_) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        uses_memory = true;
        if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB)
          bits = std::max(bits, register_bits(operand.mem.index));
      }
      if (locate(operand).file != RegisterFile::kVector) continue;
      bits = std::max(bits, register_bits(operand.reg.value));
      // The first vector sets the lanes, but a conversion may fill only half of it.
      const unsigned count = lanes_of(operand);
      if (lanes == 0 || mnemonic_.starts({"cvt"}))
        lanes = std::min(lanes != 0 ? lanes : count, count);
    }
    traits().lanes = std::min(lanes, index_lanes());
    traits().width = scalar_       ? Width::kScalar
                     : bits == 128 ? Width::k128
                     : bits == 256 ? Width::k256
                                   : Width::k512;
    traits().width_is_incidental =
        traits().width == Width::k128 && (info_.meta.category == ZYDIS_CATEGORY_LOGICAL_FP ||
                                          (mnemonic_.starts({"movap", "movdqa"}) && !uses_memory));
  }

  // A gather or scatter has as many lanes as its index vector, if that has fewer.
  unsigned index_lanes() const {
    for (const ZydisDecodedOperand& operand : operands_) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        return register_bits(operand.mem.index) / (mnemonic_.has({"erq"}) ? 64 : 32);
      }
    }
    return UINT8_MAX;
  }

  ElementType type_of(const ZydisDecodedOperand& operand) const {
    // Zydis has a few of these as integers.
    if (result_.traits.float_arithmetic && mnemonic_.float_bytes() != 0) {
      return {Kind::kFloat, static_cast<uint8_t>(mnemonic_.float_bytes())};
    }
    if (mnemonic_.is({"movq"})) return {Kind::kBits, 8};
    // These make a wide lane of narrow ones, of which some are often zero by design.
    if (mnemonic_.is({"pmuldq", "pmuludq"})) return {Kind::kBits, 8};
    if (mnemonic_.is({"pmaddwd"}) || mnemonic_.starts({"pdp"})) return {Kind::kBits, 4};
    if (mnemonic_.is({"pmaddubsw"})) return {Kind::kBits, 2};
    return element_type(operand);
  }

  unsigned lanes_of(const ZydisDecodedOperand& operand) const {
    if (scalar_ || (!writes(operand) && mnemonic_.has({"broadcast"}))) return 1;
    // Zydis gives the size of the part that is used, but not which part that is.
    const bool upper_part = mnemonic_.has({"extr", "unpckh", "movh", "movlh"});
    const unsigned bits = upper_part && operand.type == ZYDIS_OPERAND_TYPE_REGISTER
                              ? register_bits(operand.reg.value)
                              : operand.size;
    return std::clamp(bits / 8U / type_of(operand).bytes, 1U, 64U / type_of(operand).bytes);
  }

  // The first source of these only supplies the upper lanes of the result.
  bool is_passed_through(const ZydisDecodedOperand& operand) const {
    if (!scalar_ || !mnemonic_.starts({"sqrt", "cvt", "rcp", "rsqrt", "round", "rndscale", "getexp",
                                       "getmant", "reduce", "mov"})) {
      return false;
    }
    const auto sources = std::ranges::count_if(operands_, [](const auto& other) {
      return other.id != 0 && other.type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
             other.encoding != ZYDIS_OPERAND_ENCODING_MASK;
    });
    return data_index(operand) + 1 == static_cast<size_t>(sources);
  }

  bool is_vector_mask(const ZydisDecodedOperand& operand) const {
    if (info_.meta.category == ZYDIS_CATEGORY_AVX2GATHER) return operand.id == 2;
    return operand.id == 1 && mnemonic_.starts({"maskmovp", "pmaskmov"});
  }

  // The operand of a fused multiply-add that is added, not multiplied.
  bool is_addend(const ZydisDecodedOperand& operand) const {
    if (result_.traits.operation != Operation::kMultiply) return false;
    if (mnemonic_.has({"132"})) return data_index(operand) == 1;
    if (mnemonic_.has({"213"})) return data_index(operand) == 2;
    return operand.id == 0 && is_fused();
  }

  bool is_fused() const { return mnemonic_.has({"132", "213", "231", "dpb", "dpw", "madd52"}); }

  void add(const ZydisDecodedOperand& operand) {
    const bool hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    const RegisterId reg = locate(operand);
    RegisterUse use{.file = reg.file, .number = reg.number, .type = type_of(operand)};
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      if (hidden) return;
      use.lanes = traits().lanes != 0 ? lanes_of(operand) : 1;
      use.is_number = traits().float_arithmetic && use.type.kind == Kind::kFloat;
    } else if (reg.file == RegisterFile::kNone) {
      return;
    } else {
      use.decoder_id = operand.reg.value;
    }

    if (reg.file == RegisterFile::kGpr) {
      if (hidden && reg.number == kSp) return;
      use.type = {Kind::kBits, static_cast<uint8_t>(register_bits(operand.reg.value) / 8)};
      const bool high =
          operand.reg.value >= ZYDIS_REGISTER_AH && operand.reg.value <= ZYDIS_REGISTER_BH;
      use.first_bit = high ? 8 : 0;
    } else if (reg.file == RegisterFile::kVector) {
      use.lanes = std::min(lanes_of(operand), index_lanes());
      use.is_number = traits().float_arithmetic && use.type.kind == Kind::kFloat;
    } else if (reg.file == RegisterFile::kPredicate) {
      use.type = {Kind::kBits, 8};
    }

    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) {
      const ZydisMaskMode mode = info_.avx.mask.mode;
      if (mode == ZYDIS_MASK_MODE_DISABLED || reg.number == 0) return;
      // A blend's mask chooses between two sources, and leaves no lane idle.
      const bool idles = mode == ZYDIS_MASK_MODE_MERGING || mode == ZYDIS_MASK_MODE_ZEROING;
      add_input(use, idles ? Role::kMask : Role::kInput);
      return;
    }
    if (is_vector_mask(operand)) {
      use.type = {Kind::kBits, element_type(operands_[0]).bytes};
      use.lanes = traits().lanes;
      add_input(use, Role::kMask);
      return;
    }

    if (reads(operand) && !is_passed_through(operand)) {
      RegisterUse input = use;
      input.shows_zeros = !is_addend(operand);
      input.is_divisor = traits().operation == Operation::kDivide &&
                         operand.id == (traits().lanes != 0 ? info_.operand_count_visible - 1 : 0);
      add_input(input, Role::kInput);
    }
    if (writes(operand)) add_result(use);
  }

  void add_input(RegisterUse use, Role role) {
    use.role = role;
    // A register that is named twice is one input.
    for (RegisterUse& other : result_.operands) {
      if (use.decoder_id == 0 || other.decoder_id != use.decoder_id || other.role != role) continue;
      other.shows_zeros |= use.shows_zeros;
      other.is_divisor |= use.is_divisor;
      return;
    }
    result_.operands.push_back(use);
  }

  void add_result(RegisterUse use) {
    use.role = Role::kResult;
    // A product is zero if a factor is, even one that cannot be seen.
    use.shows_zeros = traits().operation == Operation::kMove ||
                      (traits().operation == Operation::kMultiply && !traits().absorbs &&
                       !mnemonic_.has({"mulh", "pmadd"}));
    // The "true" of a comparison would pass for a NaN.
    if (use.is_number && mnemonic_.starts({"cmp"})) {
      use.type.kind = Kind::kBits;
      use.is_number = false;
    }
    result_.operands.push_back(use);
  }

  const ZydisDecodedInstruction& info_;
  std::span<const ZydisDecodedOperand> operands_;
  Mnemonic mnemonic_;
  bool scalar_ = false;
  Instruction result_;
};

}  // namespace

Instruction interpret(const ZydisDecodedInstruction& info,
                      std::span<const ZydisDecodedOperand> operands) {
  return Interpreter(info, operands).run();
}

}  // namespace perfregs::detail::x86
