// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the sampled code did with its registers, and what is worth fixing.
//
// analyze() does it all. It is collect(), find() and rank() in a row, and then present(), which
// cuts the lists and looks up source lines. Memory grows with the amount of hot code, not with the
// number of samples.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "perfregs/profile.h"
#include "perfregs/recording.h"
#include "perfregs/symbols.h"

namespace perfregs {

// One trouble of one loop, or of a function's code outside its loops.
struct Finding {
  enum class Kind : uint8_t {
    kDenormals,
    kNonFinite,
    kZeroLanes,
    kSparseMask,
    kScalar,
    kConstantArgument,
    kConstantDivisor,
    kNanOrigin,
    kDirtyUpper,
    kConversions,
    kNarrowVectors,
    kFlushMode,
  };
  // How it is known where NaNs come from.
  enum class Origin : uint8_t {
    kUnknown,
    kFirstSeen,  // they were seen here before anywhere else, but none was seen being made
    kLikely,     // the visible input fits, and another input was not visible
    kSampled,    // samples show inputs without a NaN that make one
    kTrapped,    // the CPU raised an exception here; see Circumstances::trap_causes
  };

  Kind kind = Kind::kDenormals;
  uint64_t at_stake = 0;    // the samples of the loop that the trouble affects
  size_t instructions = 0;  // that have the trouble
  size_t instruction = 0;   // the worst of them, in the `instructions` of the Profile or Report
  // The figure, pooled over those instructions, and the number of samples that showed it or could
  // have. The figure is a share of
  //   lanes:       kDenormals, kNonFinite, kNanOrigin, kZeroLanes, and kSparseMask (the active
  //   ones) arithmetic:  kScalar, kNarrowVectors, kConversions samples:     kDirtyUpper,
  //   kConstantArgument, kConstantDivisor, kFlushMode (those that flush)
  double share = 0;
  uint64_t samples = 0;
  size_t operand = 0;  // for a constant, among the instruction's arguments or operands

  size_t loop = kNoIndex;  // in the `loops` of the Profile or Report
  double stake = 0;        // the share of its event's weight that the trouble affects
  double gain = 0;         // a rough guess at the share of the run time that a fix saves
  Sightings seen;          // when it was seen, and who called the code then

  double nan_share = 0;              // for kNonFinite, the part of `share` that is NaN
  Origin origin = Origin::kUnknown;  // for kNanOrigin, and for kNonFinite if they arise in its loop
  // For kFlushMode: the library that changed the mode. If there is none, the threads of a process
  // disagree, and these say how many flush denormals and how many do not.
  std::string library;
  size_t flushing_threads = 0;
  size_t other_threads = 0;
};

// The findings are in the order of rank(). The other lists are ranked by the likely gain of their
// findings, and then by weight.
struct Report {
  std::vector<EventReport> events;  // those with samples
  std::vector<Finding> findings;
  std::vector<FunctionReport> functions;
  std::vector<InstructionReport> instructions;
  std::vector<BinaryReport> binaries;

  std::vector<LoopReport> loops;
  std::vector<GeneratedCode> generated;
  uint64_t first_time = 0;  // the span of each finding's timeline
  uint64_t last_time = 0;
  bool amd = false;  // the recorded CPU is AMD's

  // The share of the floating-point work that could not be judged, over all events.
  double unseen() const;
};

// On the recording's clock, in nanoseconds, with both ends included.
struct TimeRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// A sample must match one entry of each list that is not empty.
struct Filters {
  std::vector<std::string> events;  // with or without modifiers and PMU, in any letter case
  std::vector<int32_t> pids;
  std::vector<std::string> comms;
  std::vector<std::string> binaries;  // a path or a file name
  std::vector<std::string> functions;
  std::vector<TimeRange> times = {};
};

struct AnalysisOptions {
  SymbolOptions symbols;
  Filters filters;
  // Functions, loops and instructions for each event; 0 for all. Those of a finding are always
  // there.
  size_t limit = 10;
  // Leaves out those with nothing at stake and under a hundredth of the weight of the hottest.
  bool hot_only = false;
  bool source_lines = true;
  unsigned threads = 0;  // 0 for default_threads(); the result does not depend on it
};

// Several recordings are added up, and code with the same build id is the same code. Throws
// std::invalid_argument if a filter names no event, or asks for times that were not recorded.
Profile collect(std::span<Recording> recordings, const AnalysisOptions& options = {});
Profile collect(Recording& recording, const AnalysisOptions& options = {});

// In no particular order.
std::vector<Finding> find(const Profile& profile);

// The origin of NaNs comes first, and the rest by likely gain.
std::vector<Finding> rank(std::vector<Finding> findings);

Report present(const Profile& profile, std::vector<Finding> findings,
               const AnalysisOptions& options = {});

Report analyze(Recording& recording, const AnalysisOptions& options = {});

// Every instruction of one of a profile's or its report's functions, sampled or not, by address.
// If the code is not at hand, only the sampled addresses are listed.
std::vector<InstructionReport> listing(const Profile& profile, const FunctionReport& function,
                                       const AnalysisOptions& options = {});

}  // namespace perfregs
