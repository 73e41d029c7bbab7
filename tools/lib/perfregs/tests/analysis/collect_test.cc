// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Weights, threads, callers, time ranges and several recordings.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "shorthand.h"

namespace perfregs::test {
namespace {

constexpr uint64_t kUserContext = -512;

TEST(Collect, SharesFollowThePeriodsAndSamplesStayCounts) {
  Scene scene(timer({Field::kPeriod}));
  State light = with({{1, all(0)}});
  light.period = 500;
  State heavy = with();
  heavy.period = 9000;
  scene.sample("product", light, 200);
  scene.sample("product", heavy, 100);
  scene.sample("copy", heavy, 250);
  const Report report = scene.analyze();
  EXPECT_EQ(report.events.at(0).weight, 3'250'000);
  EXPECT_EQ(report.functions.at(0).function, "copy");
  const InstructionReport& product = report.instructions.at(1);
  EXPECT_EQ(std::tuple(product.samples, product.weight), std::tuple(300, 1'000'000));
  EXPECT_DOUBLE_EQ(product.values.zero.share(), 0.1);
  EXPECT_DOUBLE_EQ(product.operands.at(0).profile.invariance(), 0.9);
  EXPECT_EQ(std::tuple(product.heat.at(0).zero, product.heat[0].valued), std::tuple(30, 300));
  EXPECT_EQ(kinds(report), Kinds());
}

std::string in_full(const Report& report) {
  std::string text = fmt::format("{:a}\n", report.unseen());
  for (const Finding& finding : report.findings) {
    text += fmt::format("{} {:a} {:a} {} {:a}\n", finding.instruction, finding.share, finding.gain,
                        finding.seen.first_time, fmt::join(finding.seen.timeline, ""));
    for (const CallPath& path : finding.seen.callers) {
      text += fmt::format("{} {:a}\n", path.frames.at(0).address, path.share);
    }
  }
  for (const InstructionReport& instruction : report.instructions) {
    text += fmt::format("{} {:a} {:a}\n", instruction.address, instruction.weight,
                        instruction.values.denormal.share());
    for (const Operand& operand : instruction.operands) {
      for (const TopValue& top : operand.profile.top) {
        text += fmt::format("{} {} {:a}\n", top.qwords[0], top.samples, top.weight);
      }
    }
  }
  return text;
}

TEST(Collect, TheNumberOfThreadsMakesNoDifference) {
  Attr event = timer({Field::kPeriod, Field::kCallchain});
  event.vectors_intr = 3;
  Scene scene(event);
  std::mt19937 random(5);
  const std::array ips = {at("division"), at("scale_loop", 1), at("scale_loop", 2)};
  const uint64_t moves = at("many_moves");
  for (uint64_t n = 0; n < 60000; ++n) {
    const State state{
        .gprs = {{x86::kAx, n * n % 1009 / (1 + n / 10000 * 9)}, {x86::kCx, random() % 40}},
        .vectors = {{0, {random() % 30}}, {1, {random()}}},
        .period = 1 + random() % 100000,
        .callchain = {0, moves + 2 * (random() % 50)}};
    scene.sample_at(ips[n % 3], state, 1, kUserMode, kPid, 1000 + n);
  }
  Recording recording = scene.open();
  size_t batches = 0;
  recording.for_each_batch(1, [&](Batch&) { ++batches; });
  ASSERT_GE(batches, 8);

  AnalysisOptions options;
  options.threads = 1;
  const Report alone = analyze(recording, options);
  ASSERT_FALSE(alone.findings.at(0).seen.callers.empty());
  for (const unsigned threads : {2, 3, 16}) {
    options.threads = threads;
    EXPECT_EQ(in_full(analyze(recording, options)), in_full(alone)) << threads;
  }
}

// perf inject --jit makes up mappings that start anywhere in a page.
TEST(Collect, TheRegistersAreReadWhereverTheCodeIsMapped) {
  for (const uint64_t shift : {0x1000000, 0x1000123}) {
    Scene scene;
    scene.map(kPid + 1, 3, kBase + shift, Subject::get().path);
    scene.sample_at(at("scale_loop", 1), with(), 100);
    scene.sample_at(at("scale_loop", 1) + shift, with({{0, all(kTiny)}, {1, all(kTiny)}}), 300,
                    kUserMode, kPid + 1);
    const Report report = scene.analyze();
    ASSERT_EQ(kinds(report), Kinds{Kind::kDenormals}) << shift;
    EXPECT_DOUBLE_EQ(report.findings[0].share, 0.75) << shift;
  }
}

std::string callers_of(const Finding& finding) {
  std::string text;
  for (const CallPath& path : finding.seen.callers) {
    for (const Frame& frame : path.frames) text += frame.function + ' ';
    text += fmt::format("{}; ", path.share);
  }
  return text;
}

TEST(Callers, AreThoseOfTheSamplesWithTheTrouble) {
  Scene scene(timer({Field::kCallchain}));
  const uint64_t ip = at("scale_loop", 2);
  const auto called_from = [&](float value, std::vector<uint64_t> chain, size_t count) {
    State state = with({{0, all(value)}});
    chain.insert(chain.begin(), {kUserContext, ip});
    state.callchain = chain;
    scene.sample_at(ip, state, count);
  };
  // A return address may lie just past its function, and rubbish ends a chain.
  called_from(kTiny, {at("copy", 2), at("caller", 1)}, 30);
  called_from(kTiny, {at("minimum", 1), 0x1234, at("caller", 1)}, 10);
  called_from(1, {at("fused", 1)}, 100);
  EXPECT_EQ(callers_of(scene.analyze().findings.at(0)), "copy caller 0.75; minimum 0.25; ");
}

TEST(Callers, ComeFromLbrCallStacksButNotFromOtherBranches) {
  constexpr uint64_t kCallStack = 1 << 11;
  constexpr uint64_t kAnyBranch = 1 << 3;
  for (const uint64_t type : {kCallStack, kAnyBranch}) {
    Attr event = timer({Field::kBranchStack});
    event.branch_sample_type = type;
    Scene scene(event);
    State state = with({{0, all(kTiny)}});
    state.branch_sources = {at("caller"), at("calling_loop", 1)};
    scene.sample_at(at("scale_loop", 2), state, 50);
    EXPECT_EQ(callers_of(scene.analyze().findings.at(0)),
              type == kCallStack ? "caller calling_loop 1; " : "");
  }
}

TEST(Collect, TimeRanges) {
  Scene scene;
  for (const uint64_t time : {1000, 2000, 3000, 4000}) {
    scene.sample_at(at("product"), with({{1, all(time == 2000 ? kTiny : 1)}}), 40, kUserMode, kPid,
                    time);
  }
  AnalysisOptions options;
  options.filters.times = {{0, 1000}, {2001, 3000}};
  const Report report = scene.analyze(options);
  EXPECT_EQ(
      std::tuple(report.events.at(0).samples, report.first_time, report.last_time, kinds(report)),
      std::tuple(80, 1000, 3000, Kinds()));
}

TEST(Collect, RecordingsAddUpByBuildIdAndEventName) {
  std::array<Scene, 2> scenes;
  scenes[0].sample_at(at("product"), with({{1, all(kTiny)}}), 20);
  scenes[1].map(7, 3, 2 * kBase, Subject::get().path);
  scenes[1].sample_at(kBase + at("product"), with(), 20, kUserMode, 7);
  std::array recordings = {scenes[0].open(), scenes[1].open()};
  const Profile profile = collect(recordings);
  ASSERT_EQ(std::tuple(profile.events.size(), profile.instructions.size()), std::tuple(1, 1));
  EXPECT_EQ(std::tuple(profile.instructions[0].samples, profile.instructions[0].build_id),
            std::tuple(40, "0123456789abcdef"));
  EXPECT_EQ(find(profile).at(0).share, 0.5);
}

TEST(Collect, GeneratedCodeIsPutDownToItsRuntime) {
  using Runtime = GeneratedCode::Runtime;
  for (const auto& [path, runtime] : {std::pair("/usr/bin/node", Runtime::kNode),
                                      std::pair("/lib/libpython3.13.so", Runtime::kPython),
                                      std::pair("/tmp/jit-100.dump", Runtime::kJitDump),
                                      std::pair("/bin/lua", Runtime::kUnknown)}) {
    Scene scene;
    scene.builder()
        .mmap(kPid, 3, 0x10000, 0x1000, 0, path)
        .mmap(kPid, 4, 0x20000, 0x1000, 0, "//anon");
    scene.sample_at(0x20010, {}, 7);
    const GeneratedCode code = scene.analyze().generated.at(0);
    EXPECT_EQ(std::tuple(code.runtime, code.named, code.samples), std::tuple(runtime, false, 7));
  }
}

}  // namespace
}  // namespace perfregs::test
