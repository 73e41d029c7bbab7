// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What collect() counts in a recording. A profile holds facts and no judgement, and it is the same
// for any number of threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "perfregs/event.h"
#include "perfregs/figures.h"
#include "perfregs/symbols.h"

namespace perfregs {

// In place of an index that does not apply.
constexpr size_t kNoIndex = SIZE_MAX;

struct Place {
  size_t event = 0;      // in Recording::events(); see also EventReport::event
  std::string binary;    // its path; empty if nothing was mapped
  std::string function;  // empty if unknown
  uint64_t address = 0;  // as in the binary's symbols and objdump
  std::string source_file;
  unsigned source_line = 0;
  std::string build_id;  // lower-case hex; empty if the binary has none
};

// A function on a call path, or in a chain of inlined functions. What is unknown is empty.
struct Frame {
  std::string function;
  std::string binary;
  uint64_t address = 0;  // in the binary; for a caller, within the call instruction
  std::string source_file;
  unsigned source_line = 0;
  std::string build_id = {};
};

struct CallPath {
  std::vector<Frame> frames;  // innermost first, from the direct caller on
  double share = 0;           // of the weight of the samples that it is a path of
};

// The samples of a scope that showed some sign.
struct Sightings {
  static constexpr size_t kTimeSlices = 64;

  uint64_t samples = 0;
  double weight = 0;
  uint64_t first_time = 0;  // on the recording's clock, in nanoseconds; 0 if it has no times
  uint64_t last_time = 0;
  // The weight in each of kTimeSlices equal parts of the time that the profile spans. It is empty
  // if the recording has no times.
  std::vector<double> timeline;
  std::vector<CallPath> callers;  // the heaviest few, first; empty without call stacks
};

enum class Sign : uint8_t {
  kAny,       // every sample
  kNumbers,   // the operands of some floating-point arithmetic were visible
  kDenormal,  // and the CPU was not flushing it to zero
  kNan,
  kNanMade,  // by an operation whose inputs held none
  kInfinite,
  kZero,        // in half of the lanes of a product
  kSparseMask,  // half of the lanes were masked off
  kDirtyUpper,  // legacy SSE code ran while the upper halves of the vectors were in use
};
constexpr size_t kSigns = 9;

enum class Operation : uint8_t {
  kOther,
  kAdd,
  kMultiply,  // also a fused multiply-add
  kDivide,
  kCompare,  // also a minimum or a maximum
  kCall,
  kMove,    // copies lanes without computing: a load, store, shuffle or broadcast
  kSelect,  // keeps some lanes and drops others: a blend or a bitwise AND
  kSquareRoot,
  kWiden,   // from float to double
  kNarrow,  // from double to float
  kCrypto,  // has 128 bits by definition, like a round of AES
};

struct FunctionReport : Place, Usage {};

// The place is that of the loop's first instruction. The usage leaves out the loops within it.
struct LoopReport : Place, Usage {
  uint64_t first_address = 0;  // the range that its blocks lie in
  uint64_t end_address = 0;
};

// What the code around an instruction, and its samples, say about its values.
struct Circumstances {
  uint64_t block = 0;  // the address of its basic block
  double work = 0;     // the weight of that block
  bool float_arithmetic = false;
  bool legacy_sse = false;
  bool half_precision = false;
  bool accumulates = false;     // it is a product that is added to something
  bool zeros_computed = false;  // its zeros are the results of earlier arithmetic, not data
  bool may_be_dropped = false;  // its result only goes into comparisons and blends
  bool mask_inherited = false;  // it has no mask, but only a masked instruction uses its result
  bool feeds_itself = false;    // a factor is its own result from the previous pass of the loop
  Figure negative_infinite;     // the part of Usage::values.infinite that is negative
  Figure nan_made;              // lanes in which inputs that are no NaN make one
  Figure infinity_made;         // lanes in which finite inputs make an infinity
  // Lanes in which the result is a NaN and the visible input could have made it, as a zero
  // dividend can, while another input was not visible.
  Figure nan_suspected;
  // Floating-point traps of perf regs record: how many, and the union of their FpException bits.
  uint64_t traps = 0;
  unsigned trap_causes = 0;
};

struct InstructionReport : Place, Usage {
  enum class Code : uint8_t { kDecoded, kUndecodable, kUnavailable };

  uint64_t offset = 0;  // in the function
  Code code = Code::kUnavailable;
  std::string text;    // in Intel syntax
  bool after = false;  // the registers are the state after the instruction, not before it
  Width width = Width::kNone;
  Coverage registers;  // of the samples at its own address
  // It stores what the instruction before it computed, and a timer blames it for that one's time.
  bool stores_previous_result = false;
  std::vector<Operand> operands;
  std::vector<Operand> arguments;  // at a function's entry, a call or a probe
  std::string callee;              // of a direct call
  std::vector<LaneHeat> heat;

  Operation operation = Operation::kOther;
  uint64_t callee_address = 0;
  Circumstances circumstances;
  // The functions that it was inlined through, innermost first and ending with `function`. It is
  // empty if nothing was inlined, and in a Profile.
  std::vector<Frame> inlined;
};

// Where evidence is pooled: a loop without the loops within it, or a function without its loops.
// Only the hot ones are kept, and those in which a NaN was seen.
struct Scope {
  size_t function = 0;       // in Profile::functions
  size_t loop = kNoIndex;    // in Profile::loops
  size_t parent = kNoIndex;  // the nearest scope of a loop around it
  // In Profile::instructions, by address: those that use vectors, and the hot ones among the rest.
  std::vector<size_t> instructions;
  uint64_t samples = 0;
  double weight = 0;
  double calling_weight = 0;      // of the blocks that hold a call
  double instruction_weight = 0;  // each block's weight times its number of instructions
  std::array<Sightings, kSigns> sightings;

  const Sightings& with(Sign sign) const { return sightings[static_cast<size_t>(sign)]; }
};

struct EventReport {
  // The index in Recording::events(). Several recordings share the events of one name, and those
  // that the first one lacks are numbered after its own.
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

  Event attributes;  // as the first recording with this event has them
  double weight = 0;
  FloatWork float_work;
  bool counts_executions = false;  // it counts instructions or branches, and not time
  bool is_trap = false;            // its samples are floating-point traps, and measure no work
  bool has_flush_mode = false;     // its samples have MXCSR
  bool has_call_stacks = false;
  Width widest = Width::kNone;  // the widest vectors that the CPU is known to have
};

struct BinaryReport : BinaryProblem {
  uint64_t samples = 0;  // of all events, that passed the filters
};

// Code that a JIT compiler made, and whose bytes are therefore not at hand.
struct GeneratedCode {
  enum class Runtime : uint8_t {
    kUnknown,
    kNode,
    kPython,
    kJava,
    kDotnet,
    kJitDump,  // any that wrote a jitdump file, which perf inject --jit reads
  };
  size_t event = 0;
  Runtime runtime = Runtime::kUnknown;
  bool named = false;  // a perf map gives its functions' names
  uint64_t samples = 0;
  double weight = 0;
};

// The samples of one thread in one mode of treating denormals.
struct FlushSpell {
  size_t event = 0;
  size_t recording = 0;
  int32_t pid = 0;
  int32_t tid = 0;
  bool flush_to_zero = false;
  bool denormals_are_zero = false;
  uint64_t samples = 0;
  uint64_t float_samples = 0;  // of those, the ones in floating-point code
  double weight = 0;
  uint64_t first_time = 0;
  uint64_t last_time = 0;
  size_t instruction = 0;  // one that it was sampled at, if possible, in Profile::instructions
  // The library that set the mode as it was loaded, if that can be told.
  std::string library;
};

namespace detail {
class Sources;
}

// It must not outlive its recordings.
struct Profile {
  std::vector<EventReport> events;  // those with samples
  // The hot ones, and as many more as AnalysisOptions::limit may show. No source lines yet.
  std::vector<FunctionReport> functions;
  std::vector<LoopReport> loops;
  std::vector<InstructionReport> instructions;
  std::vector<Scope> scopes;
  std::vector<FlushSpell> flush_spells;
  std::vector<BinaryReport> binaries;
  std::vector<GeneratedCode> generated;
  uint64_t first_time = 0;  // of the samples that passed the filters
  uint64_t last_time = 0;
  bool amd = false;  // the recorded CPU is AMD's
  // The binaries, for looking up source lines later. Null in a profile that was made by hand.
  std::shared_ptr<detail::Sources> sources;

  // Throws std::out_of_range if that event has no samples.
  const EventReport& event(size_t index) const;
};

}  // namespace perfregs
