// SPDX-License-Identifier: GPL-2.0
#include "adaptive_pebs.h"

#include <cinttypes>

#include "msr.h"

namespace pmu {
namespace {

// MSR_PEBS_DATA_CFG.
constexpr unsigned kMemoryGroup = 0;
constexpr unsigned kGprGroup = 1;
constexpr unsigned kXmmGroup = 2;
constexpr unsigned kLbrGroup = 3;
constexpr unsigned kCounterGroup = 4;
constexpr unsigned kMetrics = 5;
constexpr uint64_t kFormat4Config = Bits(3, 0) | Bits(31, 24);

// The DS area.
constexpr uint64_t kIndexOffset = 0x28;
constexpr uint64_t kGeneralResetOffset = 0x40;
constexpr uint64_t kFixedResetOffset = 0x80;  // in format 4; later it follows 32 general ones

struct BufferPointers {
  uint64_t index;
  uint64_t maximum;
  uint64_t threshold;
};

constexpr unsigned kSizeShift = 48;

}  // namespace

std::optional<uint64_t> AdaptivePebs::ReadMsr(uint32_t address) const {
  if (address == msr::kPebsEnable) return enabled_;
  if (address == msr::kPebsDataConfig) return data_config_;
  return std::nullopt;
}

bool AdaptivePebs::WriteMsr(uint32_t address, uint64_t value) {
  if (address == msr::kPebsEnable) return StoreIfValid(enabled_, value, counters_);
  return address == msr::kPebsDataConfig && StoreIfValid(data_config_, value, ValidDataConfig());
}

uint64_t AdaptivePebs::ValidDataConfig() const {
  if (!format_6_) return kFormat4Config;
  return kFormat4Config | Bit(kCounterGroup) | Bit(kMetrics) |
         (counters_ & kGeneralCounters) << 32 | counters_ >> kFirstFixed << 48;
}

uint64_t AdaptivePebs::WriteRecord(const Sample& sample, uint64_t counters) {
  BufferPointers buffer;
  if (!env_.ReadLinear(controls_.ds_area + kIndexOffset, &buffer, sizeof(buffer))) {
    env_.Log(Trace::kRecords, "record lost: the DS area at %#" PRIx64 " is not mapped",
             controls_.ds_area);
    return 0;
  }
  env_.Log(Trace::kRecords, "adaptive record at %#" PRIx64, buffer.index);
  Qwords record = BuildRecord(sample, counters);
  if (env_.Chance(env_.options().corrupt_rate)) Corrupt(record);

  const uint64_t size = record.size() * sizeof(uint64_t);
  if (buffer.index > buffer.maximum || size > buffer.maximum - buffer.index) {
    env_.Log(Trace::kRecords, "record lost: the buffer is full");
  } else if (!env_.WriteLinear(buffer.index, record.data(), size)) {
    env_.Log(Trace::kRecords, "record lost: the buffer is not mapped");
  } else {
    buffer.index += size;
    env_.WriteLinear(controls_.ds_area + kIndexOffset, &buffer.index, sizeof(buffer.index));
  }
  return buffer.index >= buffer.threshold ? kStatusDsBuffer : 0;
}

uint64_t AdaptivePebs::ReloadValue(unsigned counter) const {
  const uint64_t offset = counter < kFirstFixed || format_6_
                              ? kGeneralResetOffset + 8 * counter
                              : kFixedResetOffset + 8 * (counter - kFirstFixed);
  uint64_t value = 0;
  return env_.ReadLinear(controls_.ds_area + offset, &value, sizeof(value)) ? value : 0;
}

Qwords AdaptivePebs::BuildRecord(const Sample& sample, uint64_t counters) const {
  const uint64_t config = (counters & controls_.adaptive_counters) != 0 ? data_config_ : 0;
  const uint64_t retire_latency = format_6_ ? 1 : 0;
  const uint64_t format = Field(config, 31, 0) | retire_latency << 32;
  std::vector<Group> groups = {
      {"basic", "format ip counters tsc ", {format, sample.insn.ip, counters, sample.tsc}}};
  if (Has(config, kMemoryGroup)) {
    const MemoryAccess access = AccessOf(env_.options(), sample, counters);
    groups.push_back({"memory",
                      "address source latency tsx ",
                      {access.address, access.source, access.latency, 0}});
  }
  if (Has(config, kGprGroup)) groups.push_back(GprGroup(sample.registers));
  if (Has(config, kXmmGroup))
    groups.push_back({"xmm", "", VectorSlices(sample.registers, 0, 0, 2)});
  if (Has(config, kLbrGroup)) {
    groups.push_back({"lbr", "", LbrEntries(sample.lbr, Field(config, 31, 24) + 1)});
  }
  if (Has(config, kCounterGroup) || Has(config, kMetrics)) {
    const uint64_t chosen = CounterBitmap(Field(config, 47, 32), Field(config, 55, 48));
    groups.push_back(
        CounterValues(sample, Has(config, kCounterGroup) ? chosen : 0, Has(config, kMetrics)));
  }

  uint64_t size = 0;
  for (const Group& group : groups) size += group.qwords.size() * sizeof(uint64_t);
  groups.front().qwords.front() |= size << kSizeShift;

  Qwords record;
  for (const Group& group : groups) {
    TraceGroup(env_, group);
    Append(record, group.qwords);
  }
  return record;
}

// Makes the record lie about its size, its groups or its counters. It still takes the same room.
void AdaptivePebs::Corrupt(Qwords& record) {
  const uint64_t size = record[0] >> kSizeShift;
  const auto set_size = [&](uint64_t bytes) {
    record[0] = (record[0] & Bits(kSizeShift - 1, 0)) | bytes << kSizeShift;
  };
  switch (env_.RandomBelow(5)) {
    case 0:
      set_size(0);
      break;
    case 1:
      set_size(env_.RandomBelow(size));
      break;
    case 2:
      set_size(size + 1 + env_.RandomBelow(0xffff - size));
      break;
    case 3:
      record[0] |= ValidDataConfig() & Bits(31, 0);
      break;
    default:
      record[2] |= (env_.Random() | Bit(63)) & ~counters_;
      break;
  }
  env_.Log(Trace::kRecords, "  corrupted: format=%" PRIx64 " counters=%" PRIx64, record[0],
           record[2]);
}

}  // namespace pmu
