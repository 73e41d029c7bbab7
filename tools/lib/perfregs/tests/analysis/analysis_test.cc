// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reports on made-up recordings, in which every register's value is known.
#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "shorthand.h"

namespace perfregs::test {
namespace {

using Visibility = Operand::Visibility;

State factors(const std::vector<float>& first) {
  return {.vectors = {{1, floats(first)}, {2, all(2)}}};
}

TEST(Analysis, CountsEachKindOfLaneByInstructionOperandAndLane) {
  Scene scene;
  scene.sample("product", factors({0, -0.0F, kTiny, NAN, INFINITY, 1, 1, 1}), 30);
  scene.sample("product", factors({0, 1, 1, 1, 1, 1, 1, 1}), 10);
  const Report report = scene.analyze();

  const InstructionReport& at = report.instructions.at(0);
  EXPECT_EQ(at.text, "vmulps ymm0, ymm1, ymm2");
  EXPECT_EQ(std::tuple(at.function, at.offset, at.width), std::tuple("product", 1, Width::k256));
  EXPECT_EQ(at.registers.exact, 40);
  EXPECT_DOUBLE_EQ(at.values.zero.share(), 70.0 / 320);
  EXPECT_DOUBLE_EQ(at.values.denormal.share(), 30.0 / 320);
  EXPECT_EQ(at.values.denormal.matching_samples, 30);
  EXPECT_EQ(at.values.nan.matching_lanes, 30);
  EXPECT_EQ(at.values.infinite.matching_lanes, 30);
  EXPECT_EQ(at.operands[0].values.zero.matching_lanes, 70);
  EXPECT_EQ(at.operands[0].profile.invariance(), 0.75);
  EXPECT_EQ(at.operands[1].values.zero.matching_lanes, 0);
  EXPECT_EQ(at.operands[1].profile.top.at(0).qwords, all(2));
  EXPECT_EQ(std::tuple(at.heat.at(0).zero, at.heat[1].zero, at.heat[2].denormal, at.heat[7].valued),
            std::tuple(40, 30, 30, 40));
  EXPECT_EQ(report.functions.at(0).values.zero.matching_lanes, 70);
  EXPECT_EQ(kinds(report), (std::vector{Kind::kDenormals, Kind::kNonFinite}));
  EXPECT_EQ(report.findings[0].at_stake, 30);
}

TEST(Analysis, ARegisterIsTheInputBeforeAnInstructionAndTheResultAfterIt) {
  for (const bool after : {false, true}) {
    Scene scene;
    scene.sample("product_in_place", {.vectors = {{0, floats({0, 0, 0, 0, 0, 0, 1, 1})}}}, 40,
                 after ? kAfter : kUserMode);
    const Report report = scene.analyze();
    const InstructionReport& at = report.instructions.at(0);
    EXPECT_EQ(at.after, after);
    EXPECT_EQ(at.operands.at(0).visibility,
              after ? Visibility::kOverwritten : Visibility::kVisible);
    EXPECT_EQ(at.operands.at(1).visibility, Visibility::kMemory);
    EXPECT_EQ(at.operands.at(2).visibility,
              after ? Visibility::kVisible : Visibility::kNotYetWritten);
    EXPECT_EQ(at.operands[after ? 0 : 2].profile.samples, 0);
    EXPECT_EQ(at.values.zero.share(), 0.75);
    EXPECT_EQ(kinds(report), std::vector{Kind::kZeroLanes});
  }
}

TEST(Analysis, OnlyTheLanesThatAnInstructionUsesCount) {
  Scene scene;
  scene.sample("scalar_product", factors({1, kTiny, NAN, 0}), 50);
  scene.sample("double_sum", {.vectors = {{3, doubles({1e-310, 1, NAN, 0})}, {4, doubles({1, 1})}}},
               5);
  const Report report = scene.analyze();
  const LaneValues& scalar = report.instructions.at(0).values;
  EXPECT_EQ(
      std::tuple(scalar.zero.lanes, scalar.zero.matching_lanes, scalar.denormal.matching_lanes),
      std::tuple(50, 0, 0));
  const LaneValues& packed = report.instructions.at(1).values;
  EXPECT_EQ(std::tuple(packed.denormal.share(), packed.nan.share()), std::tuple(0.5, 0.0));
  EXPECT_EQ(kinds(report), Kinds());
}

TEST(Analysis, LanesThatAreMaskedOffAreIdleAndHoldNothing) {
  Scene scene(event_with(8, 32));
  std::vector<float> lanes(16, NAN);
  lanes[0] = lanes[5] = lanes[10] = lanes[15] = 1;
  scene.sample("masked_product",
               {.vectors = {{17, floats(lanes)}, {31, all(3, 16)}}, .masks = {{1, 0xffff8421}}},
               40);
  const Report report = scene.analyze();
  const InstructionReport& at = report.instructions.at(0);
  EXPECT_EQ(at.width, Width::k512);
  EXPECT_EQ(at.mask.share(), 0.25);
  EXPECT_EQ(std::tuple(at.values.nan.lanes, at.values.nan.matching_lanes), std::tuple(160, 0));
  EXPECT_EQ(std::tuple(at.heat.at(5).active, at.heat[6].active, at.heat[6].valued),
            std::tuple(40, 0, 0));
  EXPECT_EQ(kinds(report), std::vector{Kind::kSparseMask});
  EXPECT_EQ(at.at_stake, 30);
}

TEST(Analysis, AnAvxMaskIsTheSignsOfAVector) {
  Scene scene;
  scene.sample("masked_load", factors({-1, -0.0F, -5, 1, 1, 0, NAN, 7}));
  EXPECT_EQ(scene.analyze().instructions.at(0).mask.share(), 0.375);
}

TEST(Analysis, HarmlessOddValuesAreNoFinding) {
  Scene scene;
  scene.sample("fused", factors(std::vector<float>(8, 1)), 100);  // the sum so far is zero
  scene.sample("minimum", factors(std::vector<float>(8, INFINITY)), 100);
  scene.sample("copy", factors(std::vector<float>(8, kTiny)), 100);  // small integers, perhaps
  scene.sample("half_sum",
               {.vectors = {{1, {0x0001000100010001, 0x0001000100010001}},
                            {2, {~0ULL / 0xffff * 0x3c00, ~0ULL / 0xffff * 0x3c00}}}},
               100);
  scene.sample("product", factors(std::vector<float>(8, kTiny)), 29);  // too few to tell
  EXPECT_EQ(kinds(scene.analyze()), std::vector<Kind>());
}

TEST(Analysis, TheLikelyGainRanksBeforeWhatIsHot) {
  Scene scene;
  scene.sample("copy", {}, 500);
  scene.sample("product", factors(std::vector<float>(8, kTiny)), 50);
  scene.sample("product_in_place", {}, 100);
  AnalysisOptions options;
  options.limit = 1;
  const Report report = scene.analyze(options);
  EXPECT_EQ(kinds(report), (std::vector{Kind::kDenormals, Kind::kZeroLanes}));
  ASSERT_EQ(report.functions.size(), 1);
  EXPECT_EQ(report.functions[0].function, "product");
  ASSERT_EQ(report.instructions.size(), 2);
  EXPECT_EQ(report.instructions[report.findings[1].instruction].function, "product_in_place");
}

TEST(Analysis, DenormalsCostLessOnAmd) {
  for (const auto& [cpu, gain] :
       {std::pair{"GenuineIntel,6,85,4", 0.9}, {"AuthenticAMD,26,2,1", 0.5}}) {
    Scene scene(timer());
    scene.builder().feature(9, Writer().string(cpu));
    scene.sample("product", factors(std::vector<float>(8, kTiny)), 50);
    EXPECT_DOUBLE_EQ(scene.analyze().findings.at(0).gain, gain) << cpu;
  }
}

TEST(Analysis, SampledInstructionsComeBeforeOneThatOnlyAFindingNames) {
  Scene scene;
  scene.sample_at(at("scale_loop", 2), with({{0, all(kTiny)}, {1, all(kTiny)}}), 50);
  const Report report = scene.analyze();
  EXPECT_EQ(named(report).samples, 0);
  EXPECT_EQ(report.instructions.at(0).samples, 50);
}

TEST(Analysis, ColdRowsCanBeLeftOut) {
  Scene scene;
  scene.sample("copy", {}, 300);
  scene.sample("high_byte", {}, 3);
  scene.sample("division", {}, 2);
  AnalysisOptions options;
  EXPECT_EQ(scene.analyze(options).functions.size(), 3);
  options.hot_only = true;
  const Report report = scene.analyze(options);
  EXPECT_EQ(std::tuple(report.functions.size(), report.instructions.size()), std::tuple(2, 2));
}

TEST(Analysis, SkiddedVectorsArePinnedOnNothing) {
  Attr event = event_with(4);
  event.simd_enabled = 0x4001;
  event.precise_ip = 2;
  Scene scene(event);
  scene.sample("product", factors(std::vector<float>(8, kTiny)), 40, kAfter);
  scene.sample("division", {.gprs = {{x86::kCx, 7}}}, 5, kAfter);
  const Report report = scene.analyze();
  const InstructionReport& at = report.instructions.at(0);
  EXPECT_EQ(
      std::tuple(at.registers.skidded, at.values.denormal.samples, at.operands[0].profile.samples),
      std::tuple(40, 0, 0));
  EXPECT_EQ(report.instructions.at(1).registers.exact, 5);
  EXPECT_EQ(report.events.at(0).vectors.skidded, 45);
  EXPECT_TRUE(report.findings.empty());
}

TEST(Analysis, RegistersThatComeWithAnIbsAddressAreSkidded) {
  Scene scene(event_with(0));
  scene.builder().feature(9, Writer().string("AuthenticAMD,25,1,1"));
  scene.sample("division", {}, 5, kAfter);
  scene.sample("high_byte", {}, 4);
  const Report report = scene.analyze();
  EXPECT_EQ(report.instructions.at(0).registers.skidded, 5);
  EXPECT_EQ(report.instructions.at(1).registers.exact, 4);
}

TEST(Analysis, ARegisterThatWasRecordedTooNarrowIsNotCollected) {
  Scene scene(event_with(2));
  scene.sample("product", {}, 40);
  const Report report = scene.analyze();
  EXPECT_EQ(report.instructions.at(0).registers.not_collected, 40);
  EXPECT_EQ(report.functions.at(0).widths[static_cast<int>(Width::k256)], 40);
  EXPECT_EQ(std::tuple(report.events.at(0).lacking_vectors, report.events[0].vector_qwords_needed),
            std::tuple(40, 4));
  EXPECT_TRUE(report.findings.empty());
}

TEST(Analysis, UserRegistersBelongToUserSamplesOnly) {
  Attr event;
  event.sample_type |= fields({Field::kRegsUser});
  event.regs_user = 0xff00ff;
  Scene scene(event);
  scene.sample("high_byte", {.gprs = {{x86::kAx, 0x11223344}}}, 3);
  scene.sample_at(0xffffffff81000000, {.gprs = {{x86::kBx, ~0ULL}}}, 2, 1);
  const Report report = scene.analyze();
  EXPECT_EQ(report.instructions.at(0).operands.at(0).profile.top.at(0).qwords[0], 0x33);
  EXPECT_EQ(report.instructions.at(1).registers.not_collected, 2);
}

TEST(Analysis, GprsAloneGiveValueProfiles) {
  Scene scene(event_with(0));
  for (uint64_t n = 0; n < 100; ++n) {
    scene.sample("division", {.gprs = {{x86::kAx, n}, {x86::kCx, n << 32 | (n < 95 ? 1021 : n)}}});
  }
  scene.sample("apx_move", {}, 2);
  const Report report = scene.analyze();
  EXPECT_EQ(kinds(report), std::vector{Kind::kConstantDivisor});
  const Operand& divisor = report.instructions.at(0).operands.at(report.findings.at(0).operand);
  EXPECT_EQ(
      std::tuple(divisor.name, divisor.profile.top[0].qwords[0], divisor.profile.invariance()),
      std::tuple("ecx", 1021, 0.95));
  EXPECT_EQ(report.instructions.at(1).code, InstructionReport::Code::kUndecodable);
  EXPECT_EQ(report.events.at(0).undecodable, 2);
}

// "count@di=7", with each argument's most frequent value in hex.
std::string arguments_of(const InstructionReport& instruction) {
  std::ostringstream text;
  for (const Operand& argument : instruction.arguments) {
    text << argument.parameter << '@' << argument.name << '=' << std::hex
         << argument.profile.top.at(0).qwords[0] << ' ';
  }
  return text.str();
}

State call_of_weigh(uint64_t n) {
  return {.gprs = {{x86::kDi, n % 2 << 32 | 7}, {x86::kSi, 0x5000}},
          .vectors = {{0, floats({1, static_cast<float>(n)})},
                      {1, doubles({static_cast<double>(std::max<uint64_t>(n, 9))})}}};
}

TEST(Analysis, ArgumentsAreNamedAtAnEntryAndAtACall) {
  Scene scene;
  for (uint64_t n = 0; n < 50; ++n) {
    scene.sample_at(kBase + Subject::offset_of("weigh"), call_of_weigh(n), 2);
    scene.sample("caller", call_of_weigh(n), 1, kAfter);
  }
  const Report report = scene.analyze();
  const std::string expected =
      "count@di=7 scale@xmm0=3f800000 name@si=5000 bias@xmm1=4022000000000000 ";
  EXPECT_EQ(arguments_of(report.instructions.at(0)), expected);
  EXPECT_TRUE(report.instructions[0].source_file.ends_with("subject.cc"));
  EXPECT_EQ(arguments_of(report.instructions.at(1)), expected);
  EXPECT_EQ(report.instructions[1].callee, "weigh");
  // Not for the pointer, and not again for the call.
  EXPECT_EQ(kinds(report), std::vector(2, Kind::kConstantArgument));
}

TEST(Analysis, ArgumentsOfUnoptimisedCodeFollowTheConvention) {
  Scene scene;
  scene.sample_at(kBase + Subject::offset_of("unoptimised"),
                  {.gprs = {{x86::kDi, 0x1234}}, .vectors = {{0, {5}}}});
  EXPECT_EQ(arguments_of(scene.analyze().instructions.at(0)), "bias@xmm0=5 level@di=34 ");
}

TEST(Analysis, AChangedBinaryIsNotDecodedButItsRegistersAreProfiled) {
  Scene scene;
  scene.builder().build_id("/proc/self/exe", "another build");
  scene.map(kPid, 3, kBase, "/proc/self/exe");
  scene.sample("product", {.gprs = {{x86::kBx, 42}}}, 40);
  const Report report = scene.analyze();
  const InstructionReport& at = report.instructions.at(0);
  EXPECT_EQ(std::tuple(at.code, at.function, at.values.zero.samples),
            std::tuple(InstructionReport::Code::kUnavailable, "", 0));
  EXPECT_NE(arguments_of(at).find("@bx=2a "), std::string::npos);
  EXPECT_EQ(report.binaries.at(0).kind, BinaryProblem::Kind::kChanged);
  EXPECT_EQ(report.binaries[0].samples, 40);
  EXPECT_TRUE(report.findings.empty());
}

TEST(Analysis, Filters) {
  Attr event = event_with(0);
  event.name = "cpu_core/instructions/pp";
  Scene scene(event);
  scene.builder().fork(kPid, 200, 10).comm(200, 2000, "worker");
  scene.sample("product", {}, 1);
  scene.sample_at(kBase + Subject::offset_of("copy"), {}, 2, kUserMode, 200, 1000);
  scene.sample_at(kBase + Subject::offset_of("_ZN5space7convertIilEET_T0_"), {}, 4, kUserMode, 200,
                  3000);
  scene.sample_at(0x1234, {}, 8);
  const auto samples = [&](void (*set)(Filters&)) {
    AnalysisOptions options;
    set(options.filters);
    const Report report = scene.analyze(options);
    return report.events.empty() ? 0 : report.events[0].samples;
  };
  EXPECT_EQ(samples([](Filters& f) { f.events = {"Instructions"}; }), 15);
  EXPECT_EQ(samples([](Filters& f) { f.events = {"cpu_core/instructions/"}; }), 15);
  EXPECT_EQ(samples([](Filters& f) { f.pids = {200}; }), 6);
  EXPECT_EQ(samples([](Filters& f) { f.comms = {"app"}; }), 11);
  EXPECT_EQ(samples([](Filters& f) { f.binaries = {"libsubject.so"}; }), 7);
  EXPECT_EQ(samples([](Filters& f) { f.functions = {"product", "space::convert<int, long>"}; }), 5);
  EXPECT_EQ(samples([](Filters& f) { f.functions = {"product"}, f.pids = {200}; }), 0);
  EXPECT_THROW(samples([](Filters& f) { f.events = {"instr"}; }), std::invalid_argument);
}

// More vector instructions than the memory budget has room for.
TEST(Analysis, ALargeProgramKeepsExactCountsAndSaysWhatItLeftOut) {
  Scene scene(event_with(4, 3));
  const uint64_t products = kBase + Subject::offset_of("many_products") + 1;
  const uint64_t moves = kBase + Subject::offset_of("many_moves") + 1;
  State state = factors({0, 0, 1, 1, 1, 1, 1, 1});
  state.vectors[0] = floats({0, 0, 2, 2, 2, 2, 2, 2});
  for (uint64_t n = 0; n < 40000; ++n) {
    scene.sample_at(products + 4 * n, state);
    if (n % 40 == 0) scene.sample("product", state);
    if (n < 10000) scene.sample_at(moves + 2 * n, state);
  }
  scene.sample("high_byte", {}, 900);

  const Report report = scene.analyze();
  const FunctionReport& function = report.functions.at(0);
  EXPECT_EQ(std::tuple(function.function, function.samples, function.widths[3],
                       function.values.zero.share()),
            std::tuple("many_products", 40000, 40000, 0.25));
  EXPECT_GT(unseen(function.float_work, Unseen::kFewSamples), 0.5);
  EXPECT_LT(function.float_work.unseen_share(), 0.9);
  EXPECT_EQ(report.functions.at(1).samples, 10000);
  EXPECT_EQ(report.instructions.at(0).values.zero.samples, 1000);
  EXPECT_EQ(report.instructions.at(1).samples, 900);
  EXPECT_EQ(report.instructions[1].operands.at(0).profile.top.at(0).samples, 900);
  EXPECT_EQ(report.events.at(0).samples, 51900);
}

}  // namespace
}  // namespace perfregs::test
