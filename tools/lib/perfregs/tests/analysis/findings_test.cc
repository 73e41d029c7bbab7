// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Each kind of finding, beside a clean twin that must not get it.
#include <gtest/gtest.h>

#include <filesystem>

#include "shorthand.h"

namespace perfregs::test {
namespace {

using Origin = Finding::Origin;

Kinds kinds_at(uint64_t ip, const State& state, const Attr& event = timer()) {
  Scene scene(event);
  scene.sample_at(ip, state, 100);
  return kinds(scene.analyze());
}

TEST(Findings, AScalarLoopIsAllAtStake) {
  Scene scene;
  for (unsigned n = 0; n < 5; ++n) scene.sample_at(at("scalar_loop", n), with(), 20);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kScalar});
  EXPECT_EQ(std::tuple(report.findings[0].stake, named(report).text),
            std::tuple(1.0, "vmulss xmm0, xmm0, xmm1"));
}

TEST(Findings, ScalarCodeThatCannotBeVectorisedGetsNoAdvice) {
  for (const char* function : {"scalar_product", "recurrence_loop", "calling_loop"}) {
    EXPECT_EQ(kinds_at(at(function), with()), Kinds()) << function;
  }
}

TEST(Findings, NarrowVectorsNeedACpuWithWiderOnes) {
  const State state = with({}, 4);
  EXPECT_EQ(kinds_at(at("sse_loop", 2), state), Kinds{Kind::kNarrowVectors});
  EXPECT_EQ(kinds_at(at("sse_loop", 2), state, timer({}, 2)), Kinds());
  EXPECT_EQ(kinds_at(at("scale_loop", 2), with()), Kinds());
}

TEST(Findings, SseCodeWithUpperHalvesInUse) {
  EXPECT_EQ(kinds_at(at("sse_loop", 2), with({{15, all(1)}}, 4)),
            (Kinds{Kind::kDirtyUpper, Kind::kNarrowVectors}));
  // Registers from 16 up are no part of that state.
  Attr event = event_with(8, 32);
  EXPECT_EQ(kinds_at(at("sse_loop", 2), with({{16, all(1, 16)}}, 4), event),
            Kinds{Kind::kNarrowVectors});
}

TEST(Findings, ConversionsGoBothWays) {
  EXPECT_EQ(kinds_at(at("converting_loop", 3), with()), Kinds{Kind::kConversions});
  EXPECT_EQ(kinds_at(at("widening_loop", 1), with()), Kinds());
}

TEST(Findings, ArithmeticHasTheMaskOfTheStoreThatItFeeds) {
  Scene scene(timer({}, 8));
  // The roots of the negative numbers are NaNs, but they are thrown away.
  std::vector<float> roots(16, NAN);
  roots[0] = roots[1] = 1;
  State state = with({{2, floats(roots)}}, 16);
  state.masks[1] = 3;
  scene.sample_at(at("masked_store_loop", 3), state, 100);
  scene.sample_at(at("masked_copy_loop", 1), state, 100);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kSparseMask});
  EXPECT_EQ(std::tuple(named(report).text, report.findings[0].share),
            std::tuple("vsqrtps zmm2, zmm0", 0.125));
}

TEST(Findings, NansThatABlendMayDropAreNoFinding) {
  const State state = with({{0, all(NAN)}, {1, all(0)}, {2, all(0)}});
  EXPECT_EQ(kinds_at(at("blending_loop", 1), state), Kinds());
}

TEST(Findings, AMaskOfMinusInfinityAndItsZerosAreNoFinding) {
  Scene scene(timer());
  scene.sample_at(at("scale_loop", 2), with({{0, all(-INFINITY)}, {1, all(-INFINITY)}}), 100);
  scene.sample_at(at("sum_loop", 2), with({{1, all(0)}}), 100);
  scene.sample("product", with({{1, all(0)}}), 100);
  EXPECT_EQ(kinds(scene.analyze()), Kinds());
}

TEST(Findings, AnOverflowIsOne) {
  EXPECT_EQ(kinds_at(at("product_then_store", 1), with({{0, all(-INFINITY)}})),
            Kinds{Kind::kNonFinite});
}

TEST(Findings, FewDenormalsOutrankManyZeros) {
  for (const Attr& event : {timer(), event_with(4)}) {
    Scene scene(event);
    scene.sample_at(at("axpy_loop", 1), with({{0, all(0)}}), 900);
    scene.sample_at(at("scale_loop", 2), with({{0, all(kTiny)}}), 100);
    EXPECT_EQ(kinds(scene.analyze()), (Kinds{Kind::kDenormals, Kind::kZeroLanes}));
  }
}

// `sum_loop` passes NaNs on from time 2000, and is the hottest.
Scene with_spreading_nans() {
  Scene scene(timer());
  scene.sample_at(at("sum_loop", 2), with(), 200, kUserMode, kPid, 1000);
  scene.sample_at(at("sum_loop", 2), with({{0, all(NAN)}, {1, all(NAN)}}), 200, kUserMode, kPid,
                  2000);
  return scene;
}

TEST(NanOrigin, TheInputsTellWhereTheResultOverwritesThem) {
  Scene scene = with_spreading_nans();
  const State zeros = with({{0, doubles({0})}, {1, doubles({0})}}, 4);
  scene.sample_at(at("quotient_loop", 2), zeros, 2, kUserMode, kPid, 1900);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), (Kinds{Kind::kNanOrigin, Kind::kNonFinite}));
  EXPECT_EQ(
      std::tuple(named(report).text, report.findings[0].origin, report.findings[0].seen.first_time),
      std::tuple("divsd xmm0, xmm1", Origin::kSampled, 1900));
  EXPECT_EQ(named(report, 1).function, "sum_loop");
}

TEST(NanOrigin, AZeroOverAHiddenDivisorIsALikelyOne) {
  const State state = with({{0, all(NAN)}, {1, all(0)}});
  Scene alone(timer());
  alone.sample_at(at("ratio_loop", 2), state, 50);
  const Report report = alone.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kNonFinite});
  EXPECT_EQ(report.findings[0].origin, Origin::kLikely);

  Scene scene = with_spreading_nans();
  scene.sample_at(at("ratio_loop", 2), state, 50, kUserMode, kPid, 1900);
  const Report both = scene.analyze();
  EXPECT_EQ(std::tuple(kinds(both).at(0), named(both).function),
            std::tuple(Kind::kNanOrigin, "ratio_loop"));
}

TEST(NanOrigin, WithoutAMakerTheFirstSightingAfterACleanStartIsNamed) {
  const Report report = with_spreading_nans().analyze();
  ASSERT_EQ(kinds(report), (Kinds{Kind::kNanOrigin, Kind::kNonFinite}));
  const Finding& origin = report.findings[0];
  EXPECT_EQ(std::tuple(origin.origin, origin.seen.first_time),
            std::tuple(Origin::kFirstSeen, 2000));
  EXPECT_EQ(std::tuple(origin.seen.timeline.front(), origin.seen.timeline.at(62)),
            std::tuple(0, 200 * 1009));
}

TEST(NanOrigin, NansThatCameWithTheDataHaveNone) {
  const State state = with({{0, all(NAN)}, {1, all(NAN)}});
  EXPECT_EQ(kinds_at(at("ratio_loop", 2), state), Kinds{Kind::kNonFinite});
}

TEST(NanOrigin, OneTrapIsEnoughButNotThatOfAComparison) {
  Attr event = timer({Field::kRaw});
  event.name = "fp-trap";
  event.config = 8;
  Scene scene(event);
  State state = with({{0, doubles({0})}, {1, doubles({0})}});
  state.raw = raw_of(RecorderDataWriter(SampleCause::kTrap, 0, kFpInvalid));
  scene.sample_at(at("quotient_loop", 2), state);
  scene.sample("minimum", state);
  const Report report = scene.analyze();
  ASSERT_EQ(kinds(report), Kinds{Kind::kNanOrigin});
  EXPECT_EQ(std::tuple(report.findings[0].origin, named(report).text, report.unseen()),
            std::tuple(Origin::kTrapped, "divsd xmm0, xmm1", 0));
}

constexpr uint64_t kUsualMxcsr = 0x1f80;
constexpr uint64_t kFlushing = kUsualMxcsr | 0x8040;

Attr with_mxcsr() {
  Attr event = timer();
  event.regs_intr |= uint64_t{1} << x86::kMxcsr;
  return event;
}

State in_mode(uint64_t mxcsr, float input = 1.5F, uint32_t tid = 0) {
  State state = with({{1, all(input)}});
  state.gprs[x86::kMxcsr] = mxcsr;
  state.tid = tid;
  return state;
}

TEST(FlushMode, DenormalsThatAreTakenForZeroCostNothing) {
  const uint64_t ip = at("scale_loop", 1);
  EXPECT_EQ(kinds_at(ip, in_mode(kUsualMxcsr, kTiny), with_mxcsr()), Kinds{Kind::kDenormals});
  EXPECT_EQ(kinds_at(ip, in_mode(kFlushing, kTiny), with_mxcsr()), Kinds());
  // Flush-to-zero alone does not help with an input.
  EXPECT_EQ(kinds_at(ip, in_mode(kUsualMxcsr | 0x8000, kTiny), with_mxcsr()),
            Kinds{Kind::kDenormals});
}

TEST(FlushMode, ThreadsThatComputeMustAgree) {
  for (const bool computes : {false, true}) {
    Scene scene(with_mxcsr());
    scene.sample_at(at("scale_loop", 2), in_mode(kFlushing), 50);
    scene.sample_at(computes ? at("scale_loop", 2) : at("high_byte"), in_mode(kUsualMxcsr, 1, 101),
                    50);
    const Report report = scene.analyze();
    ASSERT_EQ(kinds(report), computes ? Kinds{Kind::kFlushMode} : Kinds());
    if (!computes) continue;
    EXPECT_EQ(std::tuple(report.findings[0].flushing_threads, report.findings[0].other_threads),
              std::tuple(1, 1));
  }
}

TEST(FlushMode, TheLibraryThatSetsItIsNamedButAProgramMaySetItItself) {
  for (const bool loads : {false, true}) {
    Scene scene(with_mxcsr());
    if (loads) {
      scene.builder().mmap(kPid, 10, 0x10000, std::filesystem::file_size(FAST_MATH_PATH), 0,
                           FAST_MATH_PATH);
    }
    scene.sample_at(at("scale_loop", 2), in_mode(kUsualMxcsr), 50, kUserMode, kPid, 5);
    scene.sample_at(at("scale_loop", 2), in_mode(kFlushing), 50);
    AnalysisOptions options;
    options.symbols.symfs = "/";
    const Report report = scene.analyze(options);
    ASSERT_EQ(kinds(report), loads ? Kinds{Kind::kFlushMode} : Kinds());
    if (!loads) continue;
    EXPECT_EQ(std::tuple(report.findings[0].library, report.findings[0].share),
              std::tuple(FAST_MATH_PATH, 0.5));
  }
}

TEST(Rank, TheOriginOfNansComesFirstAndThenTheGain) {
  std::vector<Finding> findings(3);
  findings[0].gain = 0.1;
  findings[1].gain = 0.5;
  findings[2].kind = Kind::kNanOrigin;
  const std::vector<Finding> ranked = rank(findings);
  EXPECT_EQ(std::tuple(ranked[0].kind, ranked[1].gain, ranked[2].gain),
            std::tuple(Kind::kNanOrigin, 0.5, 0.1));
}

TEST(Find, NeedsNothingButAProfile) {
  Profile profile;
  profile.events.emplace_back().weight = 100;
  profile.functions.emplace_back();
  InstructionReport& product = profile.instructions.emplace_back();
  product.operation = Operation::kMultiply;
  product.circumstances.work = 50;
  product.values.zero = {.samples = 50, .lanes = 400, .matching_lanes = 300};
  Scope& scope = profile.scopes.emplace_back();
  std::tie(scope.samples, scope.weight) = std::tuple(50, 50);
  scope.instructions = {0};
  const std::vector<Finding> findings = find(profile);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(std::tuple(findings[0].kind, findings[0].stake), std::tuple(Kind::kZeroLanes, 0.375));
}

}  // namespace
}  // namespace perfregs::test
