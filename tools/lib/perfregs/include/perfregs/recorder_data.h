// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What perf regs record adds to a sample, in PERF_SAMPLE_RAW. Documentation/guide/record.md gives
// the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "perfregs/sample.h"

namespace perfregs {

// Floating-point exceptions, as the bits that flag them in MXCSR.
enum FpException : unsigned {
  kFpInvalid = 1U << 0,
  kFpDenormal = 1U << 1,
  kFpDivide = 1U << 2,
  kFpOverflow = 1U << 3,
  kFpUnderflow = 1U << 4,
};

// Why a sample was taken. The registers are always those before the instruction at its IP.
enum class SampleCause : uint8_t {
  kTimer,
  kStep,  // the thread has run one instruction since its previous sample
  kTrap,  // the instruction at the IP raises a floating-point exception
};

// The value of an operand that an instruction near the sample's IP reads from memory.
struct MemoryOperand {
  int32_t offset = 0;  // the address of the instruction, less the sample's IP
  // True for what the instruction reads when it next runs, and false for what it read when it last
  // ran. In a loop, an instruction can have one of each.
  bool ahead = true;
  uint64_t address = 0;
  std::span<const std::byte> bytes;  // at most 64, and not aligned; one element for a broadcast
  // The value is right only if this many bytes of code before the instruction ran just before it.
  // The recorder worked out the address from them, and cannot tell whether a jump passed them by.
  uint16_t lead = 0;
};

// A view of a sample's raw data, valid as long as the sample is.
class RecorderData {
 public:
  static constexpr unsigned kVersion = 1;
  static constexpr size_t kMaxOperandBytes = 64;

  class Iterator {
   public:
    MemoryOperand operator*() const;
    Iterator& operator++();
    bool operator==(const Iterator&) const = default;

   private:
    friend class RecorderData;
    explicit Iterator(const std::byte* entry) : entry_(entry) {}

    const std::byte* entry_;
  };

  // Nothing if the raw data is absent, damaged, of another version, or somebody else's.
  static std::optional<RecorderData> of(const Sample& sample);

  SampleCause cause() const { return cause_; }
  // For a step, how many instructions have run since the timer's sample.
  unsigned step() const { return step_; }
  // For a trap, the FpException bits that the instruction raises.
  unsigned exceptions() const { return exceptions_; }

  // The memory operands.
  Iterator begin() const { return Iterator(operands_.data()); }
  Iterator end() const { return Iterator(operands_.data() + operands_.size()); }
  // The bytes of one of them; empty if it was not recorded, or has a longer lead than that.
  std::span<const std::byte> operand(int32_t offset, bool ahead, unsigned longest_lead = 0) const;

 private:
  RecorderData() = default;

  SampleCause cause_ = SampleCause::kTimer;
  unsigned step_ = 0;
  unsigned exceptions_ = 0;
  std::span<const std::byte> operands_;
};

// Makes the raw data of a sample.
class RecorderDataWriter {
 public:
  explicit RecorderDataWriter(SampleCause cause = SampleCause::kTimer, unsigned step = 0,
                              unsigned exceptions = 0);

  // Throws std::length_error for an operand of no bytes, or of more than kMaxOperandBytes.
  RecorderDataWriter& add(const MemoryOperand& operand);

  // What follows the u32 size of PERF_SAMPLE_RAW. The two together fill whole qwords.
  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace perfregs
