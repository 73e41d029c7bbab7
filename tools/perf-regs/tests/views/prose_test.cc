// SPDX-License-Identifier: GPL-2.0
// What the report says of each kind of finding, and of what it could not see.
#include "report/prose.h"

#include <gmock/gmock.h>

#include "perfregs/recorder_data.h"
#include "report/formats.h"
#include "sketch.h"

namespace perfregs::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The text report on one line.
std::string told(const Sketch& sketch) {
  std::string text;
  for (const char c : as_text(sketch.subject(), 0)) {
    if (c != ' ' && c != '\n') {
      text += c;
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
  }
  return text;
}

TEST(Prose, ADenormalsFindingSpeaksOfItsLoopItsCostAndItsTime) {
  Sketch sketch;
  Finding& found = sketch.finding(Finding::Kind::kDenormals, "decay", 17);
  found.instructions = 3;
  found.stake = 0.4;
  found.gain = 0.36;
  found.seen.first_time = 11'000'000'000;
  found.seen.last_time = 11'500'000'000;
  const FindingProse prose = prose_of(sketch.subject(), found);
  EXPECT_EQ(prose.headline, "decay computes on denormals");
  EXPECT_EQ(prose.evidence,
            "In the loop at app.cc:17, 75.0% of the lanes are denormal (400 samples).");
  EXPECT_EQ(prose.impact,
            "The instruction shown is one of 3 that do this. This affects 40.0% of the time, and a "
            "fix might save up to 35% of the run time. It was seen only from 1.000 s to 1.500 s "
            "into a run of 2.000 s.");
  EXPECT_THAT(prose.advice, HasSubstr("cannot tell whether flush-to-zero is already set"));
  sketch.event().has_flush_mode = true;
  EXPECT_THAT(told(sketch), Not(HasSubstr("cannot tell whether flush-to-zero")));
}

TEST(Prose, CallersEndWhereTheProgramStarts) {
  Sketch sketch;
  CallPath& path =
      sketch.finding(Finding::Kind::kDenormals, "decay", 17).seen.callers.emplace_back();
  path.share = 0.9;
  for (const char* name : {"mix", "main", "__libc_start_call_main", "_start"}) {
    path.frames.emplace_back().function = name;
  }
  EXPECT_THAT(told(sketch), HasSubstr("It is called from: 90.0% mix <- main An operation"));
  EXPECT_THAT(as_json(sketch.subject()), HasSubstr("_start"));
}

TEST(Prose, TheOriginOfNansIsNoSurerThanItsEvidence) {
  Sketch sketch;
  Finding& found = sketch.finding(Finding::Kind::kNanOrigin, "ratio", 5);
  sketch.report.instructions[0].operation = Operation::kDivide;
  found.seen.first_time = found.seen.last_time = 10'250'000'000;
  found.origin = Finding::Origin::kSampled;
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("1. ratio makes NaNs"), HasSubstr("0/0"),
                    HasSubstr("first seen 0.250 s into the run, at time 10.250000000")));
  found.origin = Finding::Origin::kLikely;
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("1. ratio probably makes NaNs"), HasSubstr("--trap invalid")));
  found.origin = Finding::Origin::kFirstSeen;
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("1. NaNs first appear in ratio"), HasSubstr("--trap invalid")));
}

TEST(Prose, ATrapHasItsCauseAndOperandsAndMeasuresNoWork) {
  Sketch sketch;
  sketch.event().is_trap = true;
  sketch.function("ratio", 3);
  Finding& found = sketch.finding(Finding::Kind::kNanOrigin, "ratio", 5);
  found.origin = Finding::Origin::kTrapped;
  InstructionReport& at = sketch.report.instructions[0];
  at.circumstances.traps = 2;
  at.circumstances.trap_causes = kFpInvalid;
  for (const auto& [name, bits] :
       {std::pair("xmm0", 0x7f800000U), std::pair("memory", 0xff800000U)}) {
    Operand& input = at.operands.emplace_back();
    input.name = name;
    input.type = {ElementType::Kind::kFloat, 4};
    input.profile = {.samples = 2, .top = {{{bits}, 2}}};
  }
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("1. ratio makes NaNs"),
                    HasSubstr("at least 2 times, for an invalid operation. It had xmm0 = inf and "
                              "memory = -inf."),
                    HasSubstr("they measure no work"), Not(HasSubstr("50.0%"))));
  EXPECT_THAT(
      as_json(sketch.subject()),
      HasSubstr(R"("stake":null,"gain":null,"origin":"trapped","trap_causes":["invalid"])"));
  at.circumstances.trap_causes = kFpDivide;
  EXPECT_THAT(told(sketch), HasSubstr("1. ratio divides by zero"));
}

TEST(Prose, TheKindsAboutInstructionsGiveTheirFix) {
  Sketch sketch;
  sketch.event().widest = Width::k512;
  sketch.finding(Finding::Kind::kDirtyUpper, "legacy", 5);
  sketch.finding(Finding::Kind::kConversions, "gain", 15);
  sketch.finding(Finding::Kind::kNarrowVectors, "sum", 0);
  EXPECT_THAT(
      told(sketch),
      AllOf(HasSubstr("1. legacy runs SSE code after AVX code without a vzeroupper"),
            HasSubstr("On Intel CPUs this can make the code several times slower"),
            HasSubstr("conversions are 75.0% of the floating-point operations"), HasSubstr("1.0f"),
            HasSubstr("In the loop at address 0x1300, 75.0% of the vector arithmetic has 128 bits, "
                      "although the CPU has 512-bit registers")));
  sketch.report.amd = true;
  EXPECT_THAT(told(sketch), HasSubstr("costs little on the recorded AMD CPU"));
}

TEST(Prose, AFlushModeBlamesALibraryOrCountsThreads) {
  Sketch sketch;
  Finding& found = sketch.finding(Finding::Kind::kFlushMode, "f", 5);
  found.flushing_threads = 1;
  found.other_threads = 3;
  EXPECT_THAT(told(sketch), HasSubstr("flushed to zero in 1 thread, but not in 3 others"));
  found.library = "/lib/libfast.so";
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("1. libfast.so changes how the process treats denormals"),
                    HasSubstr("-ffast-math")));
}

void set_unseen(Sketch& sketch, Unseen reason, double weight) {
  sketch.event().float_work.unseen.at(static_cast<size_t>(reason)) = weight;
}

TEST(AllClear, CoversOnlyWhatWasSeen) {
  Sketch sketch;
  sketch.event().float_work.weight = 8e5;
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("No findings: no hot code was seen"),
                    HasSubstr("makes up 80.0% of the time, and all of it was judged")));
  set_unseen(sketch, Unseen::kOverwritten, 1e5);
  set_unseen(sketch, Unseen::kInMemory, 2e5);
  EXPECT_THAT(
      told(sketch),
      AllOf(Not(HasSubstr("No findings")), HasSubstr("Nothing was found in the 62.5% of"),
            HasSubstr("37.5% of it could not be judged. - 25.0% reads an input from memory"),
            HasSubstr("- 12.5% has an input that was already overwritten")));
  set_unseen(sketch, Unseen::kInMemory, 7e5);
  EXPECT_THAT(told(sketch),
              AllOf(Not(HasSubstr("othing was found")), HasSubstr("cannot tell whether")));
}

TEST(AllClear, EachReasonHasItsRemedy) {
  for (const auto& [reason, remedy] :
       {std::pair(Unseen::kInMemory, "`perf regs record -- COMMAND`"),
        std::pair(Unseen::kOverwritten, "`perf regs record --steps 8 -- COMMAND`"),
        std::pair(Unseen::kNotRecorded, "r8-15,zmm,opmask -- COMMAND`"),
        std::pair(Unseen::kSkidded, "without :p"), std::pair(Unseen::kFewSamples, "a longer run"),
        std::pair(Unseen::kOtherUnit, "No command can"), std::pair(Unseen::kNoCode, "--symfs")}) {
    Sketch sketch;
    sketch.event().float_work.weight = 5e5;
    sketch.event().vector_qwords_needed = 8;
    sketch.event().lacking_masks = 1;
    set_unseen(sketch, reason, 5e5);
    const BlindSpots blind = blind_spots_of(sketch.subject());
    ASSERT_EQ(blind.spots.size(), 1U);
    EXPECT_EQ(blind.spots[0].share, 1);
    EXPECT_THAT(blind.spots[0].remedy, HasSubstr(remedy));
  }
}

TEST(AllClear, IsCalmAboutAProgramWithoutFloatingPointWork) {
  Sketch sketch;
  EXPECT_THAT(told(sketch), HasSubstr("No findings. No floating-point work was sampled."));
  sketch.event().float_work.weight = 2000;
  set_unseen(sketch, Unseen::kFewSamples, 2000);
  EXPECT_THAT(told(sketch),
              AllOf(HasSubstr("No findings. Floating-point work makes up at most 0.2% of the time"),
                    Not(HasSubstr("could not"))));
  EXPECT_FALSE(is_mostly_blind(sketch.subject()));
}

TEST(Notes, EachJitGetsTheHintThatFits) {
  using Runtime = GeneratedCode::Runtime;
  for (const auto& [runtime, named, hint] :
       {std::tuple(Runtime::kNode, false, "`node --perf-basic-prof`"),
        std::tuple(Runtime::kNode, true, "`node --perf-prof`"),
        std::tuple(Runtime::kPython, false, "`python -X perf`"),
        std::tuple(Runtime::kJava, false, "DumpPerfMapAtExit"),
        std::tuple(Runtime::kDotnet, false, "`DOTNET_PerfMapEnabled=1`"),
        std::tuple(Runtime::kJitDump, false, "`perf inject --jit -i perf.data"),
        std::tuple(Runtime::kUnknown, false, "/tmp/perf-PID.map")}) {
    Sketch sketch;
    sketch.report.generated = {{0, runtime, named, 900, 3e5}};
    EXPECT_THAT(notes_on(sketch.subject()),
                testing::ElementsAre(AllOf(HasSubstr("takes 30.0% of the time"), HasSubstr(hint))));
  }
}

}  // namespace
}  // namespace perfregs::cli
