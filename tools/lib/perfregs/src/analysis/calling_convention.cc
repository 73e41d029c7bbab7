// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/calling_convention.h"

#include <array>

#include "analysis/lanes.h"

namespace perfregs::detail {
namespace {

using namespace x86;

constexpr std::array<uint8_t, 6> kSystemVArguments = {kDi, kSi, kDx, kCx, kR8, kR8 + 1};
constexpr std::array<uint8_t, 8> kArmArguments = {0, 1, 2, 3, 4, 5, 6, 7};

// DWARF for x86-64 numbers these first, then R8 to R15, the return address, and XMM0 to XMM15.
constexpr std::array<uint8_t, 8> kDwarfLowGprs = {kAx, kDx, kCx, kBx, kSi, kDi, kBp, kSp};
constexpr unsigned kDwarfXmm0 = 17;

}  // namespace

CallingConvention::CallingConvention(Arch arch, bool is_64_bit) : arch_(arch) {
  switch (arch) {
    case Arch::kX86:
      data_registers_ = low_bits(kSp);
      if (!is_64_bit) break;
      data_registers_ |= low_bits(kSsp) & ~low_bits(kR8);
      integer_arguments_ = kSystemVArguments;
      float_arguments_ = 8;
      break;
    case Arch::kArm:
      data_registers_ = low_bits(13);
      integer_arguments_ = std::span(kArmArguments).first(4);
      break;
    case Arch::kArm64:
      data_registers_ = low_bits(30);
      integer_arguments_ = kArmArguments;
      break;
    case Arch::kUnknown:
      break;
  }
}

std::optional<RegisterId> CallingConvention::from_dwarf(unsigned number) const {
  const auto id = [](RegisterFile file, unsigned n) {
    return RegisterId{file, static_cast<uint8_t>(n)};
  };
  if (integer_arguments_.empty()) return std::nullopt;
  if (arch_ != Arch::kX86) {
    if (number >= 64 || (data_registers_ >> number & 1) == 0) return std::nullopt;
    return id(RegisterFile::kGpr, number);
  }
  if (number < 8) return id(RegisterFile::kGpr, kDwarfLowGprs[number]);
  if (number < 16) return id(RegisterFile::kGpr, kR8 + number - 8);
  if (number - kDwarfXmm0 < 16) return id(RegisterFile::kVector, number - kDwarfXmm0);
  return std::nullopt;
}

}  // namespace perfregs::detail
