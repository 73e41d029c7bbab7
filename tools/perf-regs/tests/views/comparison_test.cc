// SPDX-License-Identifier: GPL-2.0
// How diff matches findings across a rebuild, and when it calls one fixed.
#include "diff/comparison.h"

#include <gmock/gmock.h>

#include <array>

#include "sketch.h"

namespace perfregs::cli {
namespace {

constexpr Finding::Kind kDenormals = Finding::Kind::kDenormals;

class Comparison : public testing::Test {
 protected:
  // "stayed 12>40": the status, and the lines of the old and the new finding.
  std::string changes() const {
    constexpr std::array kStatus = {"fixed", "new", "stayed", "unknown"};
    const auto line = [](const Sketch& sketch, const Finding* finding) {
      return finding ? std::to_string(sketch.subject().instruction(*finding).source_line) : "";
    };
    std::string text;
    for (const Change& change : compare(before.subject(), after.subject())) {
      text.append(text.empty() ? "" : ", ").append(kStatus.at(static_cast<size_t>(change.status)));
      text.append(" ")
          .append(line(before, change.before))
          .append(">")
          .append(line(after, change.after));
    }
    return text;
  }

  std::string doubt() const { return compare(before.subject(), after.subject()).at(0).doubt; }

  Sketch before{"old.data", "aa"};
  Sketch after{"new.data", "bb"};
};

TEST_F(Comparison, LinesMayShiftAndClonesAndBinariesBeRenamed) {
  before.function("f.isra.0", 10);
  before.finding(kDenormals, "f.isra.0", 12);
  after.binary = "/bin/app-fixed";
  after.function("f.constprop.1", 35);
  after.finding(kDenormals, "f.constprop.1", 40);
  EXPECT_EQ(changes(), "stayed 12>40");
}

TEST_F(Comparison, TheRightOneOfTwoLoopsIsFixedThoughTheOtherMovedOntoItsLine) {
  before.function("f", 10);
  before.finding(kDenormals, "f", 20);
  before.finding(kDenormals, "f", 30);
  after.function("f", 10);
  after.loop("f", 12);
  after.finding(kDenormals, "f", 21);
  EXPECT_EQ(changes(), "fixed 20>, stayed 30>21");
}

TEST_F(Comparison, TheSameTroubleInAnotherLoopIsNew) {
  before.function("f", 10);
  before.finding(kDenormals, "f", 12);
  before.loop("f", 20);
  after.function("f", 10);
  after.loop("f", 12);
  after.finding(kDenormals, "f", 20);
  EXPECT_EQ(changes(), "fixed 12>, new >20");
}

TEST_F(Comparison, WithoutLinesLoopsAreToldApartByTheirOrder) {
  before.function("f", 0);
  before.finding(kDenormals, "f", 0).share = 0.1;
  before.finding(kDenormals, "f", 0).share = 0.2;
  after.function("f", 0);
  after.loop("f", 0);
  after.finding(kDenormals, "f", 0).share = 0.1;
  EXPECT_EQ(changes(), "fixed 0>, stayed 0>0");
}

TEST_F(Comparison, AnotherKindOrFunctionIsNotTheSame) {
  for (Sketch* sketch : {&before, &after}) {
    sketch->function("f", 10);
    sketch->function("g", 20);
  }
  before.finding(kDenormals, "f", 12);
  after.finding(Finding::Kind::kZeroLanes, "f", 12);
  after.finding(kDenormals, "g", 22);
  EXPECT_EQ(changes(), "fixed 12>, new >12, new >22");
}

TEST_F(Comparison, AFunctionIsFollowedIntoItsCaller) {
  before.function("f", 10);
  before.finding(kDenormals, "f", 12);
  after.function("main", 50);
  after.finding(kDenormals, "main", 13);
  after.report.instructions[0].inlined.resize(1);
  after.report.instructions[0].inlined[0].function = "f";
  EXPECT_EQ(changes(), "stayed 12>13");
  after.report.findings.clear();
  EXPECT_EQ(changes(), "fixed 12>");
}

TEST_F(Comparison, AStrippedFunctionIsMatchedByItsInstructionAndNeverPresumedFixed) {
  before.function("sub_1100", 0);
  before.finding(kDenormals, "sub_1100", 0);
  after.function("sub_1100", 0);
  after.function("sub_1180", 0);
  EXPECT_EQ(changes(), "unknown 0>");
  after.finding(kDenormals, "sub_1180", 0);
  EXPECT_EQ(changes(), "stayed 0>0");
}

TEST_F(Comparison, ClonesOfOneLoopCountOnce) {
  before.finding(kDenormals, "f.constprop.0", 12);
  before.finding(kDenormals, "f.constprop.1", 12);
  after.finding(kDenormals, "f", 12);
  EXPECT_EQ(changes(), "stayed 12>12");
}

TEST_F(Comparison, NothingIsFixedThatWasNotSeen) {
  before.function("f", 10);
  before.finding(kDenormals, "f", 12);
  EXPECT_THAT(doubt(), testing::HasSubstr("new.data has almost no samples in this function"));
  after.report.binaries.push_back({{BinaryProblem::Kind::kMissing, "/bin/app", ""}, 1000});
  EXPECT_THAT(doubt(), testing::HasSubstr("is missing or has changed"));

  after.function("f", 10);
  LoopReport& loop = after.loop("f", 12);
  EXPECT_EQ(changes(), "fixed 12>");
  loop.float_work.unseen[0] = 0.2 * loop.float_work.weight;
  EXPECT_THAT(doubt(), testing::HasSubstr("does not show the operands"));
  loop.samples = 3;
  EXPECT_THAT(doubt(), testing::HasSubstr("has only 3 samples"));
  EXPECT_EQ(changes(), "unknown 12>");
}

TEST_F(Comparison, EachKindNeedsItsOwnRegisters) {
  before.function("f", 10);
  before.finding(Finding::Kind::kScalar, "f", 11);
  before.finding(Finding::Kind::kDirtyUpper, "f", 12);
  before.finding(Finding::Kind::kSparseMask, "f", 13);
  before.finding(Finding::Kind::kFlushMode, "f", 14);
  after.function("f", 10).mask_registers.not_collected = 100;
  after.event().attributes.intr.vector_qwords = 2;
  EXPECT_EQ(changes(), "fixed 11>, unknown 12>, unknown 13>, unknown 14>");
  after.report.functions[0].mask_registers = {.exact = 100};
  after.event().attributes.intr.vector_qwords = 8;
  after.event().has_flush_mode = true;
  EXPECT_EQ(changes(), "fixed 11>, fixed 12>, fixed 13>, fixed 14>");
}

TEST_F(Comparison, OnlyTrapsShowThatATrappedNanIsGone) {
  before.event().is_trap = true;
  before.event().attributes.name = "fp-trap";
  before.finding(Finding::Kind::kNanOrigin, "f", 12);
  after.function("f", 10);
  EXPECT_EQ(doubt(), "new.data was recorded without --trap.");
}

}  // namespace
}  // namespace perfregs::cli
