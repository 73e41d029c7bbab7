// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The numbers that the analysis keeps about an instruction, a loop or a function.
//
// A member called `samples` is a count. A member called `weight` is the sum of those samples'
// periods, and shares are ratios of weights. So a share is one of executions if the event counts
// instructions, and one of time if it counts cycles or nanoseconds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace perfregs {

// The part over the whole, or 0 if there is no whole.
constexpr double ratio_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

// Samples, by what they held of some register.
struct Coverage {
  uint64_t exact = 0;    // its value at the sampled instruction
  uint64_t skidded = 0;  // a value from a later moment, which no figure uses
  uint64_t not_collected = 0;
};

// How many lanes had some property. A figure without samples is unknown, not zero.
struct Figure {
  uint64_t samples = 0;  // that the figure rests on
  uint64_t lanes = 0;
  uint64_t matching_samples = 0;  // with at least one such lane
  uint64_t matching_lanes = 0;

  // The same four, weighted.
  double weight = 0;
  double lane_weight = 0;
  double matching_weight = 0;
  double matching_lane_weight = 0;

  // The share of the lanes that match.
  double share() const {
    return lane_weight > 0
               ? matching_lane_weight / lane_weight
               : ratio_of(static_cast<double>(matching_lanes), static_cast<double>(lanes));
  }
  // The share of the samples in which some lane matches.
  double share_of_samples() const { return ratio_of(matching_weight, weight); }
};

// Of active lanes. Only floating-point arithmetic has the last three.
struct LaneValues {
  Figure zero;
  Figure denormal;
  Figure nan;
  Figure infinite;
};

enum class Width : uint8_t { kNone, kScalar, k128, k256, k512 };

// Why floating-point work could not be judged.
enum class Unseen : uint8_t {
  kInMemory,     // an input is in memory, and no register shows it
  kOverwritten,  // an input was never in a register where the samples fell
  kNotRecorded,  // the event did not ask for the registers, or the kernel could not get them
  kSkidded,      // the registers are from a later moment than the IP
  kFewSamples,   // the code is too cold
  kOtherUnit,    // it uses registers that cannot be sampled, those of the x87
  kNoCode,       // the code is missing or not understood, so it may compute anything
};
constexpr size_t kUnseenReasons = 7;

// The samples in basic blocks with floating-point arithmetic, and in user code that is unknown.
struct FloatWork {
  double weight = 0;
  std::array<double, kUnseenReasons> unseen{};  // parts of the weight, by Unseen

  double unseen_share() const {
    return ratio_of(std::accumulate(unseen.begin(), unseen.end(), 0.0), weight);
  }
};

// What an instruction, a loop and a function all have.
struct Usage {
  uint64_t samples = 0;              // whose IP is here
  uint64_t at_stake = 0;             // the samples that its findings affect
  uint64_t undecoded = 0;            // samples on code that is missing or not understood
  std::array<uint64_t, 5> widths{};  // samples, by Width

  // These rest on every sample that shows the operands, also from elsewhere in the basic block.
  Figure mask;  // active lanes over possible lanes
  Coverage mask_registers;
  LaneValues values;  // a lane counts if it is so in any visible operand
  Coverage value_registers;

  double weight = 0;  // of `samples`
  double stake = 0;   // the weight of `at_stake`
  // By Width. Each block's weight is divided among its vector instructions.
  std::array<double, 5> width_weights{};
  FloatWork float_work;  // an instruction has its equal part of its block's
};

struct ElementType {
  enum class Kind : uint8_t { kBits, kSigned, kUnsigned, kFloat };
  Kind kind = Kind::kBits;
  uint8_t bytes = 8;
};

struct TopValue {
  std::vector<uint64_t> qwords;  // least significant first
  uint64_t samples = 0;
  double weight = 0;
};

struct ValueProfile {
  uint64_t samples = 0;
  // Whether `top` has every value with its exact count. Otherwise the counts are lower bounds.
  bool complete = true;
  std::vector<TopValue> top;  // the heaviest first
  double weight = 0;

  double share(const TopValue& value) const {
    return weight > 0 ? value.weight / weight
                      : ratio_of(static_cast<double>(value.samples), static_cast<double>(samples));
  }
  // The share of the most frequent value.
  double invariance() const { return top.empty() ? 0 : share(top[0]); }
};

struct Operand {
  enum class Role : uint8_t {
    kInput,
    kResult,
    kMask,
    kArgument,
    kRegister,  // just a register: what the code does with it is unknown
  };
  // An operand is visible if any sample in its block shows it. The others say why none does.
  enum class Visibility : uint8_t { kVisible, kMemory, kOverwritten, kNotYetWritten };

  std::string name;       // "ymm1", "edi" or "memory"
  std::string parameter;  // an argument's name in the source, if known
  Role role = Role::kInput;
  Visibility visibility = Visibility::kVisible;
  ElementType type;
  unsigned lanes = 1;
  Coverage registers;
  LaneValues values;
  ValueProfile profile;
  bool is_divisor = false;
};

// Samples, by what one lane of an instruction held. Where the periods vary, the counts are scaled
// so that their ratios are those of the weights.
struct LaneHeat {
  uint64_t active = 0;  // out of Usage::mask.samples
  uint64_t valued = 0;  // the lane was active and visible: what the others are out of
  uint64_t zero = 0;
  uint64_t denormal = 0;
  uint64_t nan = 0;
  uint64_t infinite = 0;
};

}  // namespace perfregs
