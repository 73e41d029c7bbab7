// SPDX-License-Identifier: GPL-2.0
// The registers of IntelPmu: which exist, which bits are reserved, and what a write sets going.
#include "arch_pebs.h"
#include "intel_pmu.h"
#include "msr.h"

namespace pmu {
namespace {

// Event select.
constexpr unsigned kCountUser = 16;
constexpr unsigned kCountKernel = 17;
constexpr unsigned kInterrupt = 20;
constexpr unsigned kEnable = 22;
constexpr unsigned kAdaptive = 34;
constexpr unsigned kLogInLbr = 35;

// IA32_FIXED_CTR_CTRL, for fixed counter 0. Each next counter is four bits up.
constexpr unsigned kFixedKernel = 0;
constexpr unsigned kFixedUser = 1;
constexpr unsigned kFixedInterrupt = 3;
constexpr unsigned kFixedAdaptive = 32;

constexpr uint64_t kMetricsBit = Bit(48);  // of the global control and status
constexpr uint64_t kConditionChanged = Bit(63);

void Assign(uint64_t& bitmap, unsigned counter, bool on) {
  bitmap = on ? bitmap | Bit(counter) : bitmap & ~Bit(counter);
}

}  // namespace

std::optional<IntelPmu::CounterMsr> IntelPmu::DecodeCounterMsr(uint32_t address) const {
  std::optional<CounterMsr> reg;
  if (msr::InRun(address, msr::kCounter, msr::kLegacyCounters)) {
    reg = {CounterMsr::kNarrowValue, address - msr::kCounter};
  } else if (msr::InRun(address, msr::kWideCounter, msr::kLegacyCounters)) {
    reg = {CounterMsr::kValue, address - msr::kWideCounter};
  } else if (msr::InRun(address, msr::kEventSelect, msr::kLegacyCounters)) {
    reg = {CounterMsr::kSelect, address - msr::kEventSelect};
  } else if (msr::InRun(address, msr::kFixedCounter, kMaxCounters - kFirstFixed)) {
    reg = {CounterMsr::kValue, kFirstFixed + address - msr::kFixedCounter};
  } else if (msr::InRun(address, msr::kCounterBlock, 4 * kMaxCounters) && core_.Version() >= 6) {
    // CTR, CFG_A and CFG_B. The fourth, CFG_C, is arch-PEBS's.
    const unsigned counter = (address - msr::kCounterBlock) / 4;
    if (address % 4 == 0) reg = {CounterMsr::kValue, counter};
    if (address % 4 == 1 && counter < kFirstFixed) reg = {CounterMsr::kSelect, counter};
    if (address % 4 == 2 && Has(core_.ReloadableCounters(), counter)) {
      reg = {CounterMsr::kReloadTriggers, counter};
    }
  }
  return reg && Has(core_.AllCounters(), reg->counter) ? reg : std::nullopt;
}

uint64_t IntelPmu::ReadCounterMsr(CounterMsr reg) const {
  switch (reg.kind) {
    case CounterMsr::kSelect:
      return selects_[reg.counter];
    case CounterMsr::kReloadTriggers:
      return reload_triggers_[reg.counter];
    default:
      return counters_.Value(reg.counter);
  }
}

bool IntelPmu::WriteCounterMsr(CounterMsr reg, uint64_t value) {
  switch (reg.kind) {
    case CounterMsr::kSelect:
      return WriteEventSelect(reg.counter, value);
    case CounterMsr::kReloadTriggers:
      return StoreIfValid(reload_triggers_[reg.counter], value, core_.ReloadTriggers());
    case CounterMsr::kNarrowValue:
      value = SignExtend(value, 31);
      break;
    case CounterMsr::kValue:
      if (value > kCounterBits) return false;
      break;
  }
  counters_.SetValue(reg.counter, value);
  return true;
}

bool IntelPmu::WriteEventSelect(unsigned counter, uint64_t value) {
  uint64_t valid = Bits(20, 0) | Bits(31, 22);  // AnyThread is gone, and there is no TSX.
  if (!core_.HasArchPebs()) valid |= Bit(kAdaptive);
  if (Has(core_.LbrLoggingCounters(), counter)) valid |= Bit(kLogInLbr);
  if (Has(core_.extended[0].ebx, 0)) valid |= Bits(47, 40);  // the second unit mask
  if (Has(core_.extended[0].ebx, 1)) valid |= Bit(36);       // compare for equality
  if (!StoreIfValid(selects_[counter], value, valid)) return false;

  const bool on = Has(value, kEnable);
  counters_.Program(counter, IntelEvent(value, core_), on && Has(value, kCountKernel),
                    on && Has(value, kCountUser));
  Assign(interrupting_, counter, Has(value, kInterrupt));
  Assign(logged_in_lbr_, counter, Has(value, kLogInLbr));
  Assign(pebs_controls_.adaptive_counters, counter, Has(value, kAdaptive));
  return true;
}

bool IntelPmu::WriteFixedControl(uint64_t value) {
  const SetBits numbers(core_.AllCounters() >> kFirstFixed);
  const uint64_t valid_for_one = Bit(kFixedKernel) | Bit(kFixedUser) | Bit(kFixedInterrupt) |
                                 (core_.HasArchPebs() ? 0 : Bit(kFixedAdaptive));
  uint64_t valid = 0;
  for (const unsigned number : numbers) valid |= valid_for_one << 4 * number;
  if (!StoreIfValid(fixed_control_, value, valid)) return false;

  for (const unsigned number : numbers) {
    const unsigned counter = kFirstFixed + number;
    const uint64_t control = value >> 4 * number;
    counters_.Program(counter, IntelFixedEvent(number), Has(control, kFixedKernel),
                      Has(control, kFixedUser));
    Assign(interrupting_, counter, Has(control, kFixedInterrupt));
    Assign(pebs_controls_.adaptive_counters, counter, Has(control, kFixedAdaptive));
  }
  return true;
}

std::optional<size_t> IntelPmu::FindExtraMsr(uint32_t address) const {
  for (size_t i = 0; i < core_.extra_msrs.size(); i++) {
    if (core_.extra_msrs[i].address == address) return i;
  }
  return std::nullopt;
}

uint64_t IntelPmu::StatusBits() const {
  return core_.AllCounters() | (core_.HasMetrics() ? kMetricsBit : 0) |
         (core_.HasArchPebs() ? kStatusArchPebs : 0) | kLbrFrozen | kCountersFrozen |
         kStatusDsBuffer;
}

uint64_t IntelPmu::InUse() const {
  uint64_t in_use = (interrupting_ | pebs_->EnabledCounters()) != 0 ? Bit(63) : 0;
  for (const unsigned counter : SetBits(core_.AllCounters())) {
    const uint64_t setting = counter < kFirstFixed
                                 ? Field(selects_[counter], 7, 0)
                                 : fixed_control_ >> 4 * (counter - kFirstFixed) & 3;
    Assign(in_use, counter, setting != 0);
  }
  return in_use;
}

// Each byte is a share of the slots, out of 255. Byte 0 is retiring, and byte 3 back-end bound.
uint64_t IntelPmu::Metrics() const {
  constexpr uint64_t kRetiring = 256 / kSlotsPerCycle;
  return counters_.Value(kSlotsCounter) != 0 ? kRetiring | (255 - kRetiring) << 24
                                             : written_metrics_;
}

std::optional<uint64_t> IntelPmu::ReadMsr(uint32_t address) const {
  switch (address) {
    case msr::kCapabilities:
      return core_.capabilities;
    case msr::kDebugControl:
      return debug_control_;
    case msr::kDsArea:
      return pebs_controls_.ds_area;
    case msr::kFixedControl:
      return fixed_control_;
    case msr::kGlobalControl:
      return global_control_;
    case msr::kGlobalInUse:
      return InUse();
    case msr::kGlobalStatus:
      return status_;
    case msr::kGlobalStatusReset:
    case msr::kGlobalStatusSet:
      return 0;
    case msr::kMetrics:
      return core_.HasMetrics() ? std::optional(Metrics()) : std::nullopt;
    default:
      break;
  }
  if (const auto reg = DecodeCounterMsr(address)) return ReadCounterMsr(*reg);
  if (const auto extra = FindExtraMsr(address)) return extra_values_[*extra];
  return Lbr::Owns(address) ? lbr_.ReadMsr(address) : pebs_->ReadMsr(address);
}

bool IntelPmu::StoreMsr(uint32_t address, uint64_t value) {
  // Bit 1 steps on branches and bit 14 freezes in SMM. Both can be set, and neither does anything.
  constexpr uint64_t kValidDebugControl = Bit(1) | kFreezeLbrOnPmi | kFreezeCountersOnPmi | Bit(14);
  switch (address) {
    case msr::kDebugControl:
      return StoreIfValid(debug_control_, value, kValidDebugControl);
    case msr::kDsArea:
      if (SignExtend(value, 56) != value) return false;
      pebs_controls_.ds_area = value;
      return true;
    case msr::kFixedControl:
      return WriteFixedControl(value);
    case msr::kGlobalControl:
      return StoreIfValid(global_control_, value, StatusBits() & Bits(48, 0));
    case msr::kGlobalStatusReset:
      if ((value & ~(StatusBits() | kConditionChanged)) != 0) return false;
      status_ &= ~value;
      return true;
    case msr::kGlobalStatusSet:
      return StoreIfValid(status_, status_ | value, StatusBits());
    case msr::kMetrics:
      return core_.HasMetrics() && StoreIfValid(written_metrics_, value, Bits(63, 0));
    default:
      break;
  }
  if (const auto reg = DecodeCounterMsr(address)) return WriteCounterMsr(*reg, value);
  if (const auto extra = FindExtraMsr(address)) {
    return StoreIfValid(extra_values_[*extra], value, core_.extra_msrs[*extra].valid_bits);
  }
  return Lbr::Owns(address) ? lbr_.WriteMsr(address, value) : pebs_->WriteMsr(address, value);
}

bool IntelPmu::WriteMsr(uint32_t address, uint64_t value) {
  if (!StoreMsr(address, value)) return false;
  ApplyGlobalState();
  return true;
}

std::optional<uint64_t> IntelPmu::Rdpmc(uint32_t ecx) const {
  if (ecx == Bit(29)) return ReadMsr(msr::kMetrics);
  const unsigned number = ecx & ~Bit(30);
  const unsigned counter = Has(ecx, 30) ? kFirstFixed + number : number;
  if (number >= kFirstFixed || !Has(core_.AllCounters(), counter)) return std::nullopt;
  return counters_.Value(counter);
}

}  // namespace pmu
