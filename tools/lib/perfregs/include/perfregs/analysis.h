// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the sampled instructions did with their registers: widths, lanes, values and findings.
//
// Every figure counts samples, so it is a share of executions only if the event counts
// instructions. Memory grows with the number of hot instructions, not with that of samples.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "perfregs/recording.h"
#include "perfregs/symbols.h"

namespace perfregs {

// Samples, by what they held of some register.
struct Coverage {
  uint64_t exact = 0;    // its value at the sampled instruction
  uint64_t skidded = 0;  // a value from a later moment, which no figure uses
  uint64_t not_collected = 0;
};

// How many lanes had some property.
struct Figure {
  uint64_t samples = 0;  // that the figure rests on
  uint64_t lanes = 0;
  uint64_t matching_samples = 0;  // with at least one such lane
  uint64_t matching_lanes = 0;

  double share() const {
    return lanes != 0 ? static_cast<double>(matching_lanes) / static_cast<double>(lanes) : 0;
  }
};

// Of active lanes. Only floating-point arithmetic has the last three.
struct LaneValues {
  Figure zero;
  Figure denormal;
  Figure nan;
  Figure infinite;
};

enum class Width : uint8_t { kNone, kScalar, k128, k256, k512 };

// What an instruction and a function both have.
struct Usage {
  uint64_t samples = 0;
  uint64_t at_stake = 0;             // samples that findings lay at its door
  uint64_t undecoded = 0;            // samples on code that is missing or not understood
  std::array<uint64_t, 5> widths{};  // samples, by Width

  Figure mask;  // active lanes over possible lanes
  Coverage mask_registers;
  LaneValues values;  // a lane counts if it is so in any visible operand
  Coverage value_registers;
};

struct ElementType {
  enum class Kind : uint8_t { kBits, kSigned, kUnsigned, kFloat };
  Kind kind = Kind::kBits;
  uint8_t bytes = 8;
};

struct TopValue {
  std::vector<uint64_t> qwords;  // least significant first
  uint64_t samples = 0;
};

struct ValueProfile {
  uint64_t samples = 0;
  // Whether `top` has every value with its exact count. Otherwise the counts are lower bounds.
  bool complete = true;
  std::vector<TopValue> top;  // most frequent first

  // The share of the most frequent value.
  double invariance() const {
    return top.empty() ? 0 : static_cast<double>(top[0].samples) / static_cast<double>(samples);
  }
};

struct Operand {
  enum class Role : uint8_t {
    kInput,
    kResult,
    kMask,
    kArgument,
    kRegister,  // just a register: what the code does with it is unknown
  };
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
};

// Samples, by what one lane of an instruction held.
struct LaneHeat {
  uint64_t active = 0;  // out of Usage::mask.samples
  uint64_t valued = 0;  // the lane was active and visible: what the others are out of
  uint64_t zero = 0;
  uint64_t denormal = 0;
  uint64_t nan = 0;
  uint64_t infinite = 0;
};

struct Place {
  size_t event = 0;      // in Recording::events()
  std::string binary;    // its path; empty if nothing was mapped
  std::string function;  // empty if unknown
  uint64_t address = 0;  // as in the binary's symbols and objdump
  std::string source_file;
  unsigned source_line = 0;
};

struct FunctionReport : Place, Usage {};

struct InstructionReport : Place, Usage {
  enum class Code : uint8_t { kDecoded, kUndecodable, kUnavailable };

  uint64_t offset = 0;  // in the function
  Code code = Code::kUnavailable;
  std::string text;    // in Intel syntax
  bool after = false;  // the registers are the state after the instruction, not before it
  Width width = Width::kNone;
  // Of all its operands. In a large program, this and the value profiles start only once the
  // instruction has proved hot.
  Coverage registers;
  // It stores what the instruction before it computed, and a timer blames it for that one's time.
  bool stores_previous_result = false;
  std::vector<Operand> operands;
  std::vector<Operand> arguments;  // at a function's entry, a call or a probe
  std::string callee;              // of a direct call
  std::vector<LaneHeat> heat;
};

// One trouble of one function.
struct Finding {
  enum class Kind : uint8_t {
    kDenormals,
    kNonFinite,
    kZeroLanes,
    kSparseMask,
    kScalar,
    kConstantArgument,
    kConstantDivisor,
  };
  Kind kind = Kind::kDenormals;
  uint64_t at_stake = 0;    // samples, over the whole function
  size_t instructions = 0;  // that have the trouble
  size_t instruction = 0;   // the worst of them, in Report::instructions
  // That instruction's figure, and the samples that it rests on. For kScalar, the function's.
  double share = 0;
  uint64_t samples = 0;
  size_t operand = 0;  // for a constant, among the instruction's arguments or operands
};

struct EventReport {
  size_t event = 0;
  uint64_t samples = 0;  // that passed the filters
  uint64_t undecodable = 0;
  uint64_t kernel = 0;
  // Samples whose instruction needs a register that the event did not ask for.
  uint64_t lacking_vectors = 0;
  uint64_t lacking_masks = 0;
  unsigned vector_qwords_needed = 0;
  Coverage gprs;
  Coverage vectors;
};

struct BinaryReport : BinaryProblem {
  uint64_t samples = 0;  // of all events, that passed the filters
};

// Each list is ranked by samples at stake, then by samples.
struct Report {
  std::vector<EventReport> events;  // those with samples
  std::vector<Finding> findings;
  std::vector<FunctionReport> functions;
  std::vector<InstructionReport> instructions;
  std::vector<BinaryReport> binaries;
};

// A sample must match one entry of each list that is not empty.
struct Filters {
  std::vector<std::string> events;  // with or without modifiers and PMU, in any letter case
  std::vector<int32_t> pids;
  std::vector<std::string> comms;
  std::vector<std::string> binaries;  // a path or a file name
  std::vector<std::string> functions;
};

struct AnalysisOptions {
  SymbolOptions symbols;
  Filters filters;
  // Functions and instructions for each event; 0 for all. A finding's instruction is always there.
  size_t limit = 10;
  // Leaves out those with nothing at stake and under a hundredth of the samples of the hottest.
  bool hot_only = false;
  bool source_lines = true;
};

// Throws std::invalid_argument if a filter names no event of the recording.
Report analyze(Recording& recording, const AnalysisOptions& options = {});

}  // namespace perfregs
