// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A register is a parameter's only if DWARF says so or, at the entry of unoptimised code, the
// prologue shows it. Counting off the registers of the usual convention is no proof: compilers
// drop, split and promote the parameters of local functions, Fortran passes addresses, and GCC does
// not note that a function is ms_abi.
#include "symbols/parameters.h"

#include <algorithm>
#include <set>
#include <span>

#include "symbols/die.h"
#include "symbols/elf_file.h"
#include "symbols/x86_prologue.h"

namespace perfregs::detail {
namespace {

// Without typedefs and qualifiers; nothing for void.
std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  auto type = reference_of(die, DW_AT_type);
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return std::nullopt;
  return type;
}

Parameter::Kind kind_of(Dwarf_Die type) {
  switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return Parameter::Kind::kPointer;
    case DW_TAG_enumeration_type:
      return Parameter::Kind::kSigned;
    case DW_TAG_base_type:
      break;
    default:
      return Parameter::Kind::kOther;
  }
  if (dwarf_bytesize(&type) > 8) return Parameter::Kind::kOther;
  switch (number_of(type, DW_AT_encoding).value_or(0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return Parameter::Kind::kSigned;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
      return Parameter::Kind::kUnsigned;
    case DW_ATE_float:
      return Parameter::Kind::kFloat;
    default:
      return Parameter::Kind::kOther;
  }
}

// The simple cases of a DWARF location.
struct Whereabouts {
  enum class Kind { kUnknown, kRegister, kMemory };
  Kind kind = Kind::kUnknown;
  unsigned base = 0;  // the register that holds it, or that `offset` counts from
  int64_t offset = 0;
  bool indirect = false;    // the memory holds its address
  bool everywhere = false;  // one location is given for the whole function
};

Whereabouts whereabouts_of(Dwarf_Die die, unsigned name, uint64_t address,
                           const Whereabouts& frame_base) {
  using enum Whereabouts::Kind;
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t length = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&die, name, &attribute), address, &operations, &length,
                             1) != 1) {
    return {};
  }
  Whereabouts result;
  result.indirect = length == 2 && operations[1].atom == DW_OP_deref;
  if (length != 1 && !result.indirect) return {};
  const unsigned form = dwarf_whatform(&attribute);
  result.everywhere = form == DW_FORM_exprloc || form == DW_FORM_block1;

  const unsigned atom = operations->atom;
  const uint64_t operand = operations->number;
  if (atom == DW_OP_regx || (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)) {
    result.kind = result.indirect ? kUnknown : kRegister;
    result.base = atom == DW_OP_regx ? operand : atom - DW_OP_reg0;
  } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
    result.kind = kMemory;
    result.base = atom - DW_OP_breg0;
    result.offset = static_cast<int64_t>(operand);
  } else if (atom == DW_OP_call_frame_cfa) {
    result.kind = kMemory;
    result.base = X86Prologue::kFrameAddress;
  } else if (atom == DW_OP_fbreg && frame_base.kind != kUnknown && !frame_base.indirect) {
    result.kind = kMemory;
    result.base = frame_base.base;
    result.offset = static_cast<int64_t>(frame_base.offset + operand);
  }
  return result;
}

std::vector<Dwarf_Die> formal_parameters(Dwarf_Die function) {
  std::vector<Dwarf_Die> result;
  for (Dwarf_Die child : children(function)) {
    if (dwarf_tag(&child) == DW_TAG_formal_parameter) result.push_back(child);
    if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack) continue;
    for (const Dwarf_Die& member : children(child)) result.push_back(member);
  }
  return result;
}

// The first of a function's ranges is the one that it is entered by.
bool is_entry_of(Dwarf_Die function, uint64_t address) {
  Dwarf_Addr base = 0;
  AddressRange range;
  return dwarf_ranges(&function, 0, &base, &range.start, &range.end) > 0 && range.start == address;
}

// Whether any convention passes arguments in a register.
bool carries_arguments(unsigned number, const ElfFile& code) {
  switch (code.machine()) {
    case EM_X86_64:  // not rbx, rbp, rsp, or r12 to r15
      return number != 3 && number != 6 && number != 7 && (number < 12 || number > 16);
    case EM_AARCH64:
      return number < 8;
    case EM_ARM:
      return number < 4;
    default:
      return false;
  }
}

// The register then holds the address of the parameter, and the name says so.
void pass_by_reference(Parameter& parameter, const ElfFile& code) {
  if (!parameter.name.empty()) parameter.name.insert(0, "&");
  parameter.kind = Parameter::Kind::kPointer;
  parameter.size = code.is_64_bit() ? 8 : 4;
}

void place_by_prologue(std::span<Parameter> parameters, std::span<const Whereabouts> places,
                       std::span<const uint8_t> instructions, const ElfFile& code) {
  const X86Prologue prologue(instructions);
  std::multiset<unsigned> used;
  for (size_t n = 0; n < parameters.size(); ++n) {
    Parameter& parameter = parameters[n];
    const Whereabouts& place = places[n];
    if (place.kind != Whereabouts::Kind::kMemory || parameter.dwarf_register) continue;
    if (place.indirect) pass_by_reference(parameter, code);
    parameter.dwarf_register = prologue.source_of(place.base, place.offset, parameter.size);
    if (parameter.dwarf_register) used.insert(*parameter.dwarf_register);
  }
  // Optimised code may store one parameter in the slot of another.
  for (Parameter& parameter : parameters) {
    if (parameter.dwarf_register && used.count(*parameter.dwarf_register) > 1) {
      parameter.dwarf_register.reset();
    }
  }
}

// C and C++ on Arm have one convention. It is followed up to the first parameter that is not a
// plain number of one register.
void place_by_arm_convention(Dwarf_Die function, Signature& signature,
                             std::span<const Whereabouts> places, const ElfFile& code) {
  Dwarf_Die unit;
  const char* producer = dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr
                             ? string_of(unit, DW_AT_producer)
                             : nullptr;
  const std::string_view compiler = producer != nullptr ? producer : "";
  if (!compiler.starts_with("GNU C") && compiler.find("clang") == std::string_view::npos) return;
  if (number_of(function, DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal) return;
  // A clone with fewer parameters refers to the function that it was made from.
  if (signature.returns_aggregate || dwarf_hasattr(&function, DW_AT_abstract_origin) != 0) return;

  unsigned next = 0;
  for (size_t n = 0; n < places.size() && carries_arguments(next, code); ++n) {
    Parameter& parameter = signature.parameters[n];
    if (parameter.kind == Parameter::Kind::kFloat && code.is_64_bit()) continue;
    if (parameter.kind == Parameter::Kind::kFloat || parameter.kind == Parameter::Kind::kOther ||
        places[n].indirect || (parameter.size > 4 && !code.is_64_bit())) {
      return;
    }
    parameter.dwarf_register = next++;
  }
}

}  // namespace

Signature signature_of(Dwarf_Die function, uint64_t address, const ElfFile& code) {
  using enum Whereabouts::Kind;
  Signature signature;
  const auto result = type_of(function);
  signature.returns_aggregate = result && kind_of(*result) == Parameter::Kind::kOther;

  const bool at_entry = is_entry_of(function, address);
  const Whereabouts frame_base = whereabouts_of(function, DW_AT_frame_base, address, {});
  std::vector<Whereabouts> places;
  bool unoptimised = true;
  for (const Dwarf_Die& die : formal_parameters(function)) {
    Parameter& parameter = signature.parameters.emplace_back();
    if (const char* name = string_of(die, DW_AT_name)) parameter.name = name;
    if (const auto type = type_of(die)) {
      parameter.kind = kind_of(*type);
      parameter.size = number_of(*type, DW_AT_byte_size).value_or(code.is_64_bit() ? 8 : 4);
    }

    const Whereabouts place =
        places.emplace_back(whereabouts_of(die, DW_AT_location, address, frame_base));
    const bool is_argument_register = carries_arguments(place.base, code);
    if (place.kind == kRegister) {
      // A location for the whole function need not hold until the prologue has run.
      if (is_argument_register || !place.everywhere || !at_entry)
        parameter.dwarf_register = place.base;
    } else if (place.kind == kMemory && place.offset == 0 && !place.indirect &&
               place.base != X86Prologue::kFrameAddress && is_argument_register) {
      pass_by_reference(parameter, code);
      parameter.dwarf_register = place.base;
    }
    unoptimised &= place.everywhere && !parameter.dwarf_register;
  }

  if (!at_entry || !unoptimised || places.empty()) return signature;
  if (code.machine() == EM_X86_64) {
    place_by_prologue(signature.parameters, places, code.code_at(address), code);
  } else if (code.machine() == EM_AARCH64 || code.machine() == EM_ARM) {
    place_by_arm_convention(function, signature, places, code);
  }
  return signature;
}

}  // namespace perfregs::detail
