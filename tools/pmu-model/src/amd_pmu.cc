// SPDX-License-Identifier: GPL-2.0
#include "amd_pmu.h"

#include "msr.h"

namespace pmu {
namespace {

// Event select.
constexpr unsigned kCountUser = 16;
constexpr unsigned kCountKernel = 17;
constexpr unsigned kInterrupt = 20;
constexpr unsigned kEnable = 22;
constexpr unsigned kGuestOnly = 40;
constexpr unsigned kHostOnly = 41;
constexpr uint64_t kValidSelect = Bits(18, 0) | Bit(20) | Bits(35, 22) | Bits(41, 40);

struct Register {
  unsigned counter;
  bool is_select;
};

std::optional<Register> Decode(uint32_t address) {
  if (msr::InRun(address, msr::kAmdCore, 2 * AmdPmu::kCounters)) {
    return Register{(address - msr::kAmdCore) / 2, address % 2 == 0};
  }
  if (msr::InRun(address, msr::kAmdLegacySelect, 8)) {
    return Register{address % 4, address < msr::kAmdLegacyCounter};
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> AmdPmu::ReadMsr(uint32_t address) const {
  const auto reg = Decode(address);
  if (!reg) return std::nullopt;
  return reg->is_select ? selects_[reg->counter] : counters_.Value(reg->counter);
}

bool AmdPmu::WriteMsr(uint32_t address, uint64_t value) {
  const auto reg = Decode(address);
  if (!reg) return false;
  if (!reg->is_select) {
    counters_.SetValue(reg->counter, value);
    return true;
  }
  if (!StoreIfValid(selects_[reg->counter], value, kValidSelect)) return false;
  Program(reg->counter);
  return true;
}

std::optional<uint64_t> AmdPmu::Rdpmc(uint32_t ecx) const {
  if (ecx >= kCounters) return std::nullopt;
  return counters_.Value(ecx);
}

bool AmdPmu::Retire(Ring ring, uint32_t count, const pmu_model_instruction* last) {
  for (const unsigned counter : SetBits(counters_.Count(ring, count, last).overflowed)) {
    if (Has(selects_[counter], kInterrupt)) return true;
  }
  return false;
}

void AmdPmu::SetGuestMode(bool in_guest) {
  in_guest_ = in_guest;
  for (unsigned counter = 0; counter < kCounters; counter++) Program(counter);
}

void AmdPmu::Program(unsigned counter) {
  const uint64_t select = selects_[counter];
  const bool mode_passes = Has(select, kGuestOnly) == Has(select, kHostOnly) ||
                           Has(select, in_guest_ ? kGuestOnly : kHostOnly);
  const bool on = Has(select, kEnable) && mode_passes;
  counters_.Program(counter, AmdEvent(select), on && Has(select, kCountKernel),
                    on && Has(select, kCountUser));
}

}  // namespace pmu
