// SPDX-License-Identifier: GPL-2.0
#include "arch_pebs.h"

#include <algorithm>
#include <cinttypes>

#include "arch_record.h"
#include "msr.h"

namespace pmu {
namespace {

// IA32_PEBS_BASE.
constexpr uint64_t kSizeOrder = Bits(3, 0);
constexpr uint64_t kAddress = Bits(51, 12);

// IA32_PEBS_INDEX. Both offsets count in 16 bytes; the first lies where it reads as bytes.
constexpr uint64_t kWriteOffset = Bits(26, 4);
constexpr uint64_t kFull = Bit(31);
constexpr uint64_t kIndexEnable = Bit(32);
constexpr uint64_t kThreshold = Bits(58, 36);

// CFG_C, besides the groups.
constexpr uint64_t kReload = Bits(31, 0);
constexpr uint64_t kReservedConfig = Bits(34, 32) | Bit(39) | Bits(48, 42);

uint64_t BufferSize(uint64_t base) { return uint64_t{4096} << (base & kSizeOrder); }

}  // namespace

std::optional<unsigned> ArchPebs::CounterOf(uint32_t address) const {
  if (!msr::InRun(address, msr::kCounterBlock, 4 * kMaxCounters) || address % 4 != 3) {
    return std::nullopt;
  }
  const unsigned counter = (address - msr::kCounterBlock) / 4;
  if (!Has(core_.PebsCounters(), counter)) return std::nullopt;
  return counter;
}

std::optional<uint64_t> ArchPebs::ReadMsr(uint32_t address) const {
  if (address == msr::kPebsBase) return base_;
  if (address == msr::kPebsIndex) return index_;
  if (const auto counter = CounterOf(address)) return configs_[*counter];
  return std::nullopt;
}

bool ArchPebs::WriteMsr(uint32_t address, uint64_t value) {
  if (address == msr::kPebsBase) return WriteBase(value);
  if (address == msr::kPebsIndex) {
    return StoreIfValid(index_, value, kWriteOffset | kFull | kIndexEnable | kThreshold);
  }
  const auto counter = CounterOf(address);
  return counter && WriteConfig(*counter, value);
}

bool ArchPebs::WriteBase(uint64_t value) {
  if (env_.options().base_aligned_to_size && (value & kAddress) % BufferSize(value) != 0)
    return false;
  return StoreIfValid(base_, value, kAddress | kSizeOrder);
}

bool ArchPebs::WriteConfig(unsigned counter, uint64_t value) {
  const uint64_t valid = kReload | uint64_t{core_.extended[4].ebx} << 32 | arch::kEnable;
  if (env_.options().ignore_unenumerated) value &= valid | kReservedConfig;
  return StoreIfValid(configs_[counter], value, valid);
}

uint64_t ArchPebs::CountersWith(uint64_t config_bit) const {
  uint64_t counters = 0;
  for (const unsigned counter : SetBits(core_.PebsCounters())) {
    if ((configs_[counter] & config_bit) != 0) counters |= Bit(counter);
  }
  return counters;
}

uint64_t ArchPebs::EnabledCounters() const { return CountersWith(arch::kEnable); }

uint64_t ArchPebs::GroupsFor(uint64_t counters) const {
  if (env_.options().sharing == Sharing::kLowest) return configs_[std::countr_zero(counters)];
  uint64_t groups = 0;
  uint64_t lbr = 0;  // a count, not a set of flags
  for (const unsigned counter : SetBits(counters)) {
    groups |= configs_[counter] & ~arch::kLbr;
    lbr = std::max(lbr, configs_[counter] & arch::kLbr);
  }
  return groups | lbr;
}

bool ArchPebs::PassesThreshold(uint64_t offset) const {
  const uint64_t threshold = (index_ & kThreshold) >> 32;
  return env_.options().threshold_must_be_exceeded ? offset > threshold : offset >= threshold;
}

uint64_t ArchPebs::WriteRecord(const Sample& sample, uint64_t counters) {
  const Options& options = env_.options();
  const bool enabled = (index_ & kIndexEnable) != 0;
  if ((index_ & kFull) != 0 || (!enabled && options.index_enable_gates_output)) {
    env_.Log(Trace::kRecords, "record lost: IA32_PEBS_INDEX is %#" PRIx64, index_);
    return 0;
  }

  const uint64_t start = index_ & kWriteOffset;
  const uint64_t address = (base_ & kAddress) + start;
  env_.Log(Trace::kRecords, "arch record at %#" PRIx64, address);
  // The largest buffer is one unit too large for WR_OFFSET to point at its end.
  const uint64_t limit = std::min(BufferSize(base_), kWriteOffset);
  const ArchRecordRequest request = {counters, GroupsFor(counters),
                                     CountersWith(arch::kAllowInRecord)};
  Qwords output;
  bool full = false;
  for (const Qwords& fragment : BuildArchRecord(env_, sample, request)) {
    full = start + (output.size() + fragment.size()) * sizeof(uint64_t) > limit;
    if (full) break;
    Append(output, fragment);
  }
  if (full) {
    env_.Log(Trace::kRecords, "record lost: the buffer is full");
    index_ |= kFull;
    if (!options.full_buffer_cuts_chain) output.clear();
  }

  const uint64_t size = output.size() * sizeof(uint64_t);
  if (size != 0 && !env_.WritePhysical(address, output.data(), size)) {
    env_.Log(Trace::kRecords, "record lost: the buffer is not in memory");
  }
  index_ += size;

  const bool passed_before = start != 0 && PassesThreshold(start);
  const bool at_threshold = size != 0 && PassesThreshold(start + size) &&
                            (options.threshold_signals_each_record || !passed_before);
  return enabled && (at_threshold || (full && options.full_buffer_signals)) ? kStatusArchPebs : 0;
}

uint64_t ArchPebs::ReloadValue(unsigned counter) const {
  const uint64_t reload = configs_[counter] & kReload;
  if (env_.options().reload_extends_sign) return SignExtend(reload, 31);
  return reload == 0 && !env_.options().reload_extends_zero ? 0 : reload | ~kReload;
}

}  // namespace pmu
