// SPDX-License-Identifier: GPL-2.0
// The headline, the evidence and the advice of each kind of finding.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "perfregs/recorder_data.h"
#include "report/kinds.h"
#include "report/prose.h"
#include "report/short_names.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kLanesInProse = 4;
// A finding that is seen for less of the run than this has its times given.
constexpr double kMostOfTheRun = 0.8;

// How an operation comes to make a NaN of numbers.
std::string_view nan_cause(Operation operation) {
  switch (operation) {
    case Operation::kAdd:
      return "A sum gives NaN for infinities of opposite signs, so look for an overflow before it.";
    case Operation::kMultiply:
      return "A product gives NaN for zero times infinity, so look for an overflow before it.";
    case Operation::kDivide:
      return "A division gives NaN for 0/0 and for infinity over infinity, so check the divisor.";
    case Operation::kSquareRoot:
      return "A square root gives NaN for a negative number, which rounding alone can produce.";
    default:
      return "Check the inputs of this instruction.";
  }
}

class FindingWriter {
 public:
  FindingWriter(const Subject& subject, const Finding& finding)
      : subject_(subject),
        finding_(finding),
        at_(subject.instruction(finding)),
        event_(subject.summary(at_.event)),
        function_(function_name(at_)),
        share_(percent(finding.share)) {}

  FindingProse write() const {
    FindingProse prose = of_kind();
    if (at_.circumstances.traps != 0) {
      prose.evidence = event_.is_trap ? traps() : prose.evidence + " " + traps();
    }
    for (const std::string& sentence : {others(), extent(), times()}) {
      if (!sentence.empty()) prose.impact += (prose.impact.empty() ? "" : " ") + sentence;
    }
    return prose;
  }

 private:
  FindingProse of_kind() const {
    using Kind = Finding::Kind;
    switch (finding_.kind) {
      case Kind::kDenormals:
        return denormals();
      case Kind::kNonFinite:
        return non_finite();
      case Kind::kNanOrigin:
        return nan_origin();
      case Kind::kZeroLanes:
        return {function_ + " spends its arithmetic on zeros", evidence(lanes() + " are zero"),
                "A sparse format, or skipping blocks of zeros, would avoid that work."};
      case Kind::kSparseMask:
        return {function_ + " masks off most of its lanes",
                evidence("only " + lanes() + " are active"),
                "Pack the live elements together first, or use narrower vectors."};
      case Kind::kScalar:
        return scalar();
      case Kind::kNarrowVectors:
        return narrow_vectors();
      case Kind::kConversions:
        return {function_ + " keeps converting between float and double",
                evidence("conversions are " + share_ + " of the floating-point operations"),
                "Look for a constant such as 1.0 that should be 1.0f, or a call of sqrt() that "
                "should be sqrtf(). The compiler points them out with -Wdouble-promotion."};
      case Kind::kDirtyUpper:
        return dirty_upper();
      case Kind::kFlushMode:
        return flush_mode();
      case Kind::kConstantDivisor:
        return constant_divisor();
      case Kind::kConstantArgument:
        break;
    }
    return constant_argument();
  }

  bool in_loop() const { return finding_.loop != kNoIndex; }

  // Makes a sentence of a claim, with the loop that it is about and the samples that it rests on.
  std::string evidence(std::string claim) const {
    if (in_loop()) {
      claim = fmt::format("in the loop at {}, {}", loop_place(subject_.report.loops[finding_.loop]),
                          claim);
    }
    claim[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(claim[0])));
    return fmt::format("{} ({}).", claim, counted(finding_.samples, "sample"));
  }

  std::string lanes() const { return share_ + " of the lanes"; }

  static std::string top_value(const Operand& operand) {
    return value_text(operand, operand.profile.top.front(), kLanesInProse);
  }

  FindingProse denormals() const {
    std::string advice =
        subject_.report.amd
            ? "An operation on a denormal can cost over 100 cycles on Intel CPUs, and less on AMD "
              "CPUs like the recorded one."
            : "An operation on a denormal can cost over 100 cycles.";
    advice +=
        " Set flush-to-zero and denormals-are-zero in each thread that runs this code, or keep the "
        "values from getting so small.";
    if (!event_.has_flush_mode) {
      advice +=
          " This recording cannot tell whether flush-to-zero is already set. To find out, add "
          "mxcsr to the recorded registers, or use `perf regs record`.";
    }
    return {function_ + " computes on denormals", evidence(lanes() + " are denormal"), advice};
  }

  FindingProse non_finite() const {
    const double infinite = finding_.share - finding_.nan_share;
    const bool has_nans = finding_.nan_share > 0;
    const bool has_infinities = !has_nans || infinite >= 0.0005;
    const bool arise_here = finding_.origin == Finding::Origin::kSampled ||
                            finding_.origin == Finding::Origin::kTrapped;
    return {
        function_ + " computes on NaNs or infinities",
        evidence(has_nans && has_infinities
                     ? fmt::format("{} are not finite: {} are NaN and {} are infinite", lanes(),
                                   percent(finding_.nan_share), percent(infinite))
                     : lanes() + (has_nans ? " are NaN" : " are infinite")),
        arise_here
            ? "They are made in this code, and spread to every result that depends on them. Check "
              "its inputs for zero divisors, negative square roots and overflow."
            : fmt::format(
                  "They {}spread to every result that depends on them. To find the "
                  "instruction that makes them, use `perf regs record --trap {} -- COMMAND`.",
                  finding_.origin == Finding::Origin::kLikely
                      ? "are probably made in this code, and "
                      : "",
                  has_nans ? "invalid" : "divide,overflow")};
  }

  FindingProse nan_origin() const {
    constexpr std::string_view kTrap = "`perf regs record --trap invalid -- COMMAND`";
    switch (finding_.origin) {
      case Finding::Origin::kTrapped:
        return trapped();
      case Finding::Origin::kSampled:
        return {
            function_ + " makes NaNs", evidence(lanes() + " become NaN although no input is one"),
            fmt::format("{} Fix this first, since other code may only be passing these NaNs on.",
                        nan_cause(at_.operation))};
      case Finding::Origin::kLikely:
        return {function_ + " probably makes NaNs",
                evidence(lanes() + " are NaN") +
                    " The visible input could have made them, but another input was not visible.",
                fmt::format("{} {} would prove it.", nan_cause(at_.operation), kTrap)};
      default:
        return {"NaNs first appear in " + function_,
                evidence(lanes() + " are NaN") +
                    " No sample shows one being made, so they may come from earlier code or from "
                    "the input.",
                fmt::format("{} finds the instruction that makes the first one.", kTrap)};
    }
  }

  FindingProse trapped() const {
    const unsigned causes = at_.circumstances.trap_causes;
    if ((causes & kFpInvalid) == 0 && (causes & kFpDivide) != 0) {
      return {function_ + " divides by zero", traps(),
              "The result is an infinity, which later arithmetic can turn into a NaN. Check the "
              "divisor."};
    }
    if ((causes & kFpInvalid) == 0 && (causes & kFpOverflow) != 0) {
      return {function_ + " overflows", traps(),
              "The result is an infinity, which later arithmetic can turn into a NaN. Scale the "
              "inputs, or use a wider type."};
    }
    return {function_ + " makes NaNs", traps(), std::string(nan_cause(at_.operation))};
  }

  // The recorder stops trapping an instruction for a while after a few hits.
  std::string traps() const {
    std::string text = fmt::format(
        "The CPU trapped at this instruction at least {}, for {}.",
        at_.circumstances.traps == 1 ? "once" : counted(at_.circumstances.traps, "time"),
        fmt::join(trap_causes(at_, &TrapCause::phrase), " and "));
    std::vector<std::string> inputs;
    for (const Operand& operand : at_.operands) {
      if (operand.role != Operand::Role::kInput || operand.profile.top.empty()) continue;
      inputs.push_back(fmt::format("{} = {}", operand.name,
                                   value_text(operand, operand.profile.top.front(), SIZE_MAX)));
    }
    if (!inputs.empty()) text += fmt::format(" It had {}.", fmt::join(inputs, " and "));
    return text;
  }

  FindingProse scalar() const {
    return {function_ + " computes one lane at a time",
            evidence(share_ + " of the floating-point arithmetic is scalar"),
            in_loop() ? "The compiler says why it did not vectorise the loop if you pass "
                        "-fopt-info-vec-missed (GCC) or -Rpass-analysis=loop-vectorize (Clang)."
                      : "If a loop calls this function, inlining it there, or a version that takes "
                        "an array, would let the compiler vectorise it."};
  }

  FindingProse narrow_vectors() const {
    return {function_ + " uses only 128-bit vectors",
            evidence(fmt::format("{} of the vector arithmetic has 128 bits, although the CPU has "
                                 "{}-bit registers",
                                 share_, width_name(std::max(event_.widest, Width::k256)))),
            "Build it with -march=x86-64-v3 or -march=native, or let "
            "__attribute__((target_clones)) choose a wider version at run time."};
  }

  FindingProse dirty_upper() const {
    return {function_ + " runs SSE code after AVX code without a vzeroupper",
            evidence(fmt::format("the upper halves of the vector registers are in use for {} of "
                                 "the legacy SSE work",
                                 share_)),
            fmt::format("{} Add vzeroupper (_mm256_zeroupper()) to the end of the AVX code that "
                        "runs before this, or build this code with -mavx.",
                        subject_.report.amd
                            ? "This costs little on the recorded AMD CPU, but on Intel CPUs it can "
                              "make the code several times slower."
                            : "On Intel CPUs this can make the code several times slower.")};
  }

  FindingProse flush_mode() const {
    if (!finding_.library.empty()) {
      return {
          fmt::format("{} changes how the process treats denormals", file_name(finding_.library)),
          fmt::format("The mode changed when {} was loaded, and denormals are flushed to zero "
                      "in {} of the work ({}).",
                      finding_.library, share_, counted(finding_.samples, "sample")),
          "A library does this if it was linked with -ffast-math or -Ofast, and it changes the "
          "results of all other code in the thread. Link it without those options, or restore "
          "the mode after loading it."};
    }
    return {
        "The threads of a process treat denormals differently",
        fmt::format("Denormals are flushed to zero in {}, but not in {} ({}).",
                    counted(finding_.flushing_threads, "thread"),
                    counted(finding_.other_threads, "other"), counted(finding_.samples, "sample")),
        "The mode belongs to each thread, so results and speed depend on which thread does the "
        "work. Set it before the threads are started, or in each of them."};
  }

  FindingProse constant_divisor() const {
    const Operand& divisor = at_.operands[finding_.operand];
    return {fmt::format("{} keeps dividing by {}", function_, top_value(divisor)),
            evidence(share_ + " of the divisions are by that value"),
            divisor.type.kind == ElementType::Kind::kFloat
                ? "Multiplying by its reciprocal, computed once, is several times as fast."
                : "If the compiler can see the constant, it multiplies instead, which is several "
                  "times as fast. A library such as libdivide does the same at run time."};
  }

  FindingProse constant_argument() const {
    const Operand& argument = at_.arguments[finding_.operand];
    const bool at_call = !at_.callee.empty() && at_.offset != 0;
    return {
        fmt::format("{} keeps getting {} = {}{}", at_call ? at_.callee : function_,
                    argument.parameter, top_value(argument), at_call ? " from " + function_ : ""),
        evidence(share_ + " of the calls pass that value"),
        "Specialise the function for that value, or let the compiler see it."};
  }

  std::string others() const {
    if (finding_.instructions < 2) return {};
    return fmt::format("The instruction shown is one of {} that do this.",
                       with_commas(finding_.instructions));
  }

  std::string extent() const {
    if (event_.is_trap || finding_.stake <= 0) return {};
    const std::string text = fmt::format(
        "This affects {} of {}{}", percent(finding_.stake), measure_of(event_),
        subject_.report.events.size() > 1 ? fmt::format(" ({})", event_.attributes.name) : "");
    // These are about wrong results, and not about time.
    const bool is_about_results = finding_.kind == Finding::Kind::kNanOrigin ||
                                  finding_.kind == Finding::Kind::kNonFinite ||
                                  finding_.kind == Finding::Kind::kFlushMode;
    if (is_about_results || finding_.gain < 0.01) return text + ".";
    const double step = finding_.gain < 0.1 ? 1 : 5;
    return fmt::format("{}, and a fix might save up to {:.0f}% of the run time.", text,
                       std::min(std::round(finding_.gain * 100 / step) * step, 95.0));
  }

  std::string times() const {
    const Sightings& seen = finding_.seen;
    const Report& report = subject_.report;
    if (seen.last_time == 0) return {};
    const auto since_start = [&](uint64_t time) {
      return duration_text(time - std::min(time, report.first_time));
    };
    if (finding_.kind == Finding::Kind::kNanOrigin || event_.is_trap) {
      return fmt::format("It was first seen {} into the run, at time {}.",
                         since_start(seen.first_time), time_text(seen.first_time));
    }
    const uint64_t run = report.last_time - report.first_time;
    if (run == 0 || share_of(seen.last_time - seen.first_time, run) > kMostOfTheRun) return {};
    return fmt::format("It was seen only from {} to {} into a run of {}.",
                       since_start(seen.first_time), since_start(seen.last_time),
                       duration_text(run));
  }

  const Subject& subject_;
  const Finding& finding_;
  const InstructionReport& at_;
  const EventReport& event_;
  std::string function_;
  std::string share_;
};

}  // namespace

FindingProse prose_of(const Subject& subject, const Finding& finding) {
  return FindingWriter(subject, finding).write();
}

std::string failure_message(const Subject& subject, const Finding& finding) {
  const std::string place = source_place(subject.instruction(finding));
  return fmt::format("--fail-on {}: {}{}", kind_name(finding.kind),
                     shortened(prose_of(subject, finding).headline),
                     place.empty() ? "" : " (" + place + ")");
}

}  // namespace perfregs::cli
