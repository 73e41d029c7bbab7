// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What a sample shows of its basic block, how loops pool that, and what stays unseen.
#include <gtest/gtest.h>

#include "shorthand.h"

namespace perfregs::test {
namespace {

Report report_on(uint64_t ip, const State& state, uint16_t misc = kUserMode) {
  Scene scene(timer());
  scene.sample_at(ip, state, 100, misc);
  return scene.analyze();
}

TEST(Blocks, ASampleAfterTheArithmeticNamesTheArithmetic) {
  // The store, the add, the dec and the branch.
  for (unsigned n = 2; n <= 5; ++n) {
    const Report report = report_on(at("scale_loop", n), with({{0, all(kTiny)}}));
    ASSERT_EQ(kinds(report), Kinds{Kind::kDenormals}) << n;
    EXPECT_EQ(named(report).text, "vmulps ymm0, ymm1, [rdi]");
    EXPECT_EQ(
        std::tuple(report.findings[0].share, report.findings[0].at_stake, named(report).samples),
        std::tuple(1.0, 100, 0));
    EXPECT_EQ(report.instructions.at(0).stores_previous_result, n == 2);
    EXPECT_EQ(report.unseen(), 0);
  }
}

TEST(Blocks, ARegisterThatTheCodeDoesNotUseSaysNothing) {
  EXPECT_EQ(kinds(report_on(at("scale_loop", 3), with({{5, all(kTiny)}, {6, all(NAN)}}))), Kinds());
}

TEST(Blocks, TheWaysIntoALoopDoNotAgreeOnWhatThePreviousPassLeft) {
  const Report report = report_on(at("scale_loop", 0), with({{0, all(kTiny)}, {1, all(kTiny)}}));
  EXPECT_EQ(kinds(report), Kinds());
  EXPECT_EQ(report.unseen(), 1);
}

TEST(Blocks, AValueSurvivesAForkOnlyIfNeitherWayOverwritesIt) {
  const uint64_t join = at("forked_loop", 5);
  EXPECT_EQ(named(report_on(join, with({{0, all(kTiny)}}))).text, "vmulps ymm0, ymm2, ymm3");
  EXPECT_EQ(kinds(report_on(join, with({{1, all(kTiny)}}))), Kinds());
}

TEST(Blocks, ASampleAtTheTopOfTheOnlyBlockWithArithmeticCountsForIt) {
  const Report report = report_on(at("guarded_loop", 2), with({{1, all(kTiny)}}));
  ASSERT_EQ(kinds(report), Kinds{Kind::kDenormals});
  EXPECT_EQ(report.findings[0].stake, 1);
}

// Go and unoptimised C test the condition in a block of its own.
TEST(Blocks, ASampleAtTheTopOfALoopCountsForItsBody) {
  const Report report = report_on(at("while_loop", 2), with());
  const EventReport& event = report.events.at(0);
  EXPECT_EQ(event.float_work.weight, event.weight);
  EXPECT_EQ(report.unseen(), 1);
}

TEST(Blocks, NoValueSurvivesACall) {
  const State state = with({{0, all(kTiny)}});
  EXPECT_EQ(kinds(report_on(at("calling_loop", 1), state)).at(0), Kind::kDenormals);
  EXPECT_EQ(kinds(report_on(at("calling_loop", 2), state)), Kinds());
}

TEST(Blocks, AnOverwrittenInputIsFoundInItsCopy) {
  const Report report = report_on(at("copied_loop", 1), with({{1, all(kTiny, 4)}}, 4), kAfter);
  ASSERT_EQ(kinds(report).at(0), Kind::kDenormals);
  const Operand& input = named(report).operands.at(0);
  EXPECT_EQ(std::tuple(input.name, input.visibility, input.values.denormal.share()),
            std::tuple("xmm2", Operand::Visibility::kVisible, 1.0));
}

TEST(Blocks, SamplesThatShowOnlyAConstantDoNotWaterAFigureDown) {
  Scene scene(timer());
  // The zeros are visible after the load, and the product then overwrites them.
  scene.sample_at(at("axpy_loop", 0), with({{0, floats({0, 0, 0, 0, 0, 0, 0, 1})}}), 40, kAfter);
  scene.sample_at(at("axpy_loop", 1), with(), 400, kAfter);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kZeroLanes});
  EXPECT_EQ(
      std::tuple(report.findings[0].share, report.findings[0].samples, report.findings[0].at_stake),
      std::tuple(0.875, 40, 385));
}

TEST(Blocks, ADivisorIsStillThereAfterTheDivision) {
  Scene scene(timer({}, 0));
  scene.sample_at(at("dividing_loop", 2), {.gprs = {{x86::kSi, 7}}}, 50);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kConstantDivisor});
  EXPECT_EQ(named(report).operands.at(report.findings[0].operand).profile.top.at(0).qwords[0], 7);
}

TEST(Loops, EvidenceIsPooledHoweverFarALoopIsUnrolled) {
  Scene scene;
  for (unsigned n = 0; n < 200; n += 5) {
    scene.sample_at(at("unrolled_loop") + 4 * n, with({{2, floats({kTiny, 1, 1, 1, 1, 1, 1, 1})}}));
  }
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kDenormals});
  const Finding& finding = report.findings[0];
  EXPECT_EQ(std::tuple(finding.share, finding.samples, finding.stake, finding.instructions),
            std::tuple(0.125, 40, 1.0, 200));
  const LoopReport& loop = report.loops.at(finding.loop);
  EXPECT_EQ(std::tuple(kBase + loop.first_address, kBase + loop.end_address, loop.samples),
            std::tuple(at("unrolled_loop"), at("unrolled_loop", 202), 40));
  EXPECT_EQ(loop.values.denormal.samples, 40);
}

TEST(Loops, ALoopLeavesOutThoseWithinItButSharesTheirFinding) {
  Scene scene;
  scene.sample_at(at("outer_loop", 0), with({{1, all(kTiny)}}), 40);
  scene.sample_at(at("outer_loop", 1), with({{1, all(kTiny)}}), 60);
  const Report report = scene.analyze();
  ASSERT_EQ(report.loops.size(), 2);
  EXPECT_EQ(std::tuple(report.loops[0].samples, kBase + report.loops[0].address),
            std::tuple(60, at("outer_loop", 1)));
  EXPECT_EQ(std::tuple(report.loops[1].samples, kBase + report.loops[1].end_address),
            std::tuple(40, at("outer_loop", 6)));
  ASSERT_EQ(kinds(report), Kinds{Kind::kDenormals});
  EXPECT_EQ(std::tuple(report.findings[0].loop, report.findings[0].at_stake), std::tuple(0, 100));
}

TEST(Loops, DataAmongTheCodeAndAJumpBackAreNoLoop) {
  const Report report = report_on(at("untidy") + 4, with({{1, all(kTiny)}}));
  EXPECT_EQ(named(report).text, "vmulps ymm0, ymm1, ymm2");
  EXPECT_EQ(std::tuple(report.loops.size(), report.findings.at(0).loop), std::tuple(0, kNoIndex));
}

TEST(Loops, AListingHasEveryInstruction) {
  Scene scene(timer());
  scene.sample_at(at("scale_loop", 2), with({{0, all(kTiny)}}), 50);
  Recording recording = scene.open();
  const Profile profile = collect(recording);
  const std::vector<InstructionReport> code = listing(profile, profile.functions.at(0));
  ASSERT_EQ(code.size(), 8);
  EXPECT_EQ(std::tuple(code[2].values.denormal.share(), code[3].samples, code[7].text),
            std::tuple(1.0, 50, "ret"));
}

TEST(Unseen, AnInputInMemoryWhoseResultIsGoneIsNotCalledClean) {
  const Report report = report_on(at("hidden_loop"), with());
  EXPECT_EQ(unseen(report.events.at(0).float_work, Unseen::kInMemory), 1);
  EXPECT_EQ(report.instructions.at(0).values.denormal.samples, 0);
  EXPECT_EQ(report.functions.at(0).values.denormal.samples, 0);
}

TEST(Unseen, AResultSpeaksForTheInputsOfAProductButNotOfASum) {
  EXPECT_EQ(report_on(at("hidden_loop", 1), with()).unseen(), 0);
  EXPECT_EQ(report_on(at("dot_loop", 2), with()).unseen(), 1);
}

TEST(Unseen, ASumThatWasSeenIsTheInputOfTheNextPass) {
  EXPECT_EQ(report_on(at("sum_loop", 2), with()).unseen(), 0);
}

TEST(Unseen, EachReasonHasItsShareOfTheFloatingPointWork) {
  Scene scene(timer({Field::kPeriod}));
  State state = with();
  scene.sample_at(at("scale_loop", 2), state, 40);
  scene.sample_at(at("x87_loop"), state, 30);
  scene.sample("masked_product", state, 20);
  scene.sample("high_byte", state, 500);
  state.period = 10000;
  scene.sample_at(0x1234, state);
  const Report report = scene.analyze();
  const FloatWork& work = report.events.at(0).float_work;
  EXPECT_EQ(std::tuple(unseen(work, Unseen::kOtherUnit), unseen(work, Unseen::kNotRecorded),
                       unseen(work, Unseen::kNoCode)),
            std::tuple(0.3, 0.2, 0.1));
  EXPECT_DOUBLE_EQ(report.unseen(), 0.6);
}

TEST(Unseen, TheRecordersMemoryOperandsAreSeen) {
  for (const float hidden : {1.5F, kTiny}) {
    Scene scene(timer({Field::kRaw}));
    const std::vector<uint64_t> operand = all(hidden);
    const auto offset = static_cast<int32_t>(at("dot_loop", 1) - at("dot_loop", 2));
    State state = with();
    state.raw =
        raw_of(RecorderDataWriter().add({offset, false, 0, std::as_bytes(std::span(operand))}));
    scene.sample_at(at("dot_loop", 2), state, 50);
    const Report report = scene.analyze();
    EXPECT_EQ(report.unseen(), 0);
    EXPECT_EQ(kinds(report), hidden == kTiny ? Kinds{Kind::kDenormals} : Kinds());
  }
}

TEST(Unseen, AnOperandThatReliesOnCodeBeforeItsBlockIsUnseen) {
  const std::vector<uint64_t> operand = all(kTiny);
  const auto offset = static_cast<int32_t>(at("dot_loop", 1) - at("dot_loop", 2));
  const auto into_block = static_cast<uint16_t>(at("dot_loop", 1) - at("dot_loop", 0));
  for (const uint16_t lead : {into_block, static_cast<uint16_t>(into_block + 1)}) {
    Scene scene(timer({Field::kRaw}));
    State state = with();
    state.raw = raw_of(
        RecorderDataWriter().add({offset, false, 0, std::as_bytes(std::span(operand)), lead}));
    scene.sample_at(at("dot_loop", 2), state, 50);
    const Report report = scene.analyze();
    EXPECT_EQ(report.unseen() == 0, lead == into_block);
    EXPECT_EQ(kinds(report), lead == into_block ? Kinds{Kind::kDenormals} : Kinds());
  }
}

}  // namespace
}  // namespace perfregs::test
