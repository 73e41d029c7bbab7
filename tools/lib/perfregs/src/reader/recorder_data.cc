// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfregs/recorder_data.h"

#include <algorithm>
#include <stdexcept>

namespace perfregs {
namespace {

constexpr uint32_t kRawMagic = 0x53475250;  // "PRGS"

// Offsets in the header, and in each operand that follows it. All numbers are little-endian.
enum RawHeader : size_t {
  kRawMagicAt = 0,
  kRawVersionAt = 4,
  kRawCauseAt = 5,
  kRawExceptionsAt = 6,
  kRawStepAt = 8,
  kRawCountAt = 10,
  kRawHeaderBytes = 12,
};

enum RawOperand : size_t {
  kOperandOffsetAt = 0,
  kOperandSizeAt = 4,
  kOperandAheadAt = 5,
  kOperandLeadAt = 6,
  kOperandAddressAt = 8,
  kOperandValueAt = 16,
};

template <typename T>
T little(const std::byte* at) {
  uint64_t value = 0;
  for (size_t i = 0; i < sizeof(T); ++i) value |= static_cast<uint64_t>(at[i]) << 8 * i;
  return static_cast<T>(value);
}

template <typename T>
void put_little(std::byte* at, uint64_t value) {
  for (size_t i = 0; i < sizeof(T); ++i) at[i] = static_cast<std::byte>(value >> 8 * i);
}

size_t operand_entry_bytes(size_t value_bytes) {
  return kOperandValueAt + (value_bytes + 7) / 8 * 8;
}

bool is_operand_size(size_t bytes) { return bytes != 0 && bytes <= RecorderData::kMaxOperandBytes; }

}  // namespace

MemoryOperand RecorderData::Iterator::operator*() const {
  return {.offset = little<int32_t>(entry_ + kOperandOffsetAt),
          .ahead = little<uint8_t>(entry_ + kOperandAheadAt) != 0,
          .address = little<uint64_t>(entry_ + kOperandAddressAt),
          .bytes = {entry_ + kOperandValueAt, little<uint8_t>(entry_ + kOperandSizeAt)},
          .lead = little<uint16_t>(entry_ + kOperandLeadAt)};
}

RecorderData::Iterator& RecorderData::Iterator::operator++() {
  entry_ += operand_entry_bytes(little<uint8_t>(entry_ + kOperandSizeAt));
  return *this;
}

std::optional<RecorderData> RecorderData::of(const Sample& sample) {
  // Tracepoints and IBS have types of their own. BPF output is the software event with raw data.
  constexpr uint64_t kBpfOutput = 10;
  if (sample.raw.size() < kRawHeaderBytes || sample.event->type != EventType::kSoftware ||
      sample.event->config == kBpfOutput) {
    return std::nullopt;
  }
  const std::byte* const header = sample.raw.data();
  RecorderData data;
  data.cause_ = little<SampleCause>(header + kRawCauseAt);
  data.exceptions_ = little<uint8_t>(header + kRawExceptionsAt);
  data.step_ = little<uint16_t>(header + kRawStepAt);
  if (little<uint32_t>(header + kRawMagicAt) != kRawMagic ||
      little<uint8_t>(header + kRawVersionAt) != kVersion || data.cause_ > SampleCause::kTrap) {
    return std::nullopt;
  }

  const std::span<const std::byte> operands = sample.raw.subspan(kRawHeaderBytes);
  size_t used = 0;
  for (unsigned left = little<uint16_t>(header + kRawCountAt); left != 0; --left) {
    if (operands.size() - used < kOperandValueAt) return std::nullopt;
    const size_t size = little<uint8_t>(&operands[used + kOperandSizeAt]);
    used += operand_entry_bytes(size);
    if (!is_operand_size(size) || used > operands.size()) return std::nullopt;
  }
  data.operands_ = operands.first(used);
  return data;
}

std::span<const std::byte> RecorderData::operand(int32_t offset, bool ahead,
                                                 unsigned longest_lead) const {
  for (const MemoryOperand operand : *this) {
    if (operand.offset == offset && operand.ahead == ahead && operand.lead <= longest_lead) {
      return operand.bytes;
    }
  }
  return {};
}

RecorderDataWriter::RecorderDataWriter(SampleCause cause, unsigned step, unsigned exceptions)
    : bytes_(kRawHeaderBytes) {
  put_little<uint32_t>(&bytes_[kRawMagicAt], kRawMagic);
  put_little<uint8_t>(&bytes_[kRawVersionAt], RecorderData::kVersion);
  put_little<uint8_t>(&bytes_[kRawCauseAt], static_cast<uint8_t>(cause));
  put_little<uint8_t>(&bytes_[kRawExceptionsAt], exceptions);
  put_little<uint16_t>(&bytes_[kRawStepAt], step);
}

RecorderDataWriter& RecorderDataWriter::add(const MemoryOperand& operand) {
  if (!is_operand_size(operand.bytes.size())) {
    throw std::length_error("a memory operand must have from 1 to 64 bytes");
  }
  const size_t start = bytes_.size();
  bytes_.resize(start + operand_entry_bytes(operand.bytes.size()));
  std::byte* const entry = &bytes_[start];
  put_little<int32_t>(entry + kOperandOffsetAt, operand.offset);
  put_little<uint8_t>(entry + kOperandSizeAt, operand.bytes.size());
  put_little<uint8_t>(entry + kOperandAheadAt, operand.ahead ? 1 : 0);
  put_little<uint16_t>(entry + kOperandLeadAt, operand.lead);
  put_little<uint64_t>(entry + kOperandAddressAt, operand.address);
  std::ranges::copy(operand.bytes, entry + kOperandValueAt);
  put_little<uint16_t>(&bytes_[kRawCountAt], little<uint16_t>(&bytes_[kRawCountAt]) + 1);
  return *this;
}

}  // namespace perfregs
