// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recorder, on the programs in subjects/. The tests write their files to the current directory.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <sstream>

#include "perfregs/recording.h"
#include "recorder/proc.h"
#include "session.h"

namespace perfregs::test {

using namespace detail;
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Pair;

constexpr unsigned kAllTraps = kFpInvalid | kFpDenormal | kFpDivide | kFpOverflow | kFpUnderflow;

Words work(const char* scene) { return {SUBJECTS "work", scene}; }
Words floats(const char* scene) { return {SUBJECTS "floats", scene}; }

Lanes counting_from(uint64_t first, size_t count) {
  Lanes lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return lanes;
}

Lanes first_lanes(Lanes lanes, size_t count) {
  lanes.resize(count);
  return lanes;
}

TEST(Recorder, NamesTheCpuAsPerfDoes) {
  record({"true"});
  EXPECT_THAT(Recording("session.data").metadata().cpuid,
              testing::MatchesRegex("[A-Za-z]{12},[0-9]+,[0-9]+,[0-9]+"));
}

TEST(Recorder, SeesRegistersAndTheLoopsOperand) {
  constexpr uint64_t kLoadBytes = 5, kAddBytes = 4, kArrayBytes = 1 << 16;
  size_t checked = 0;
  for (const Seen& seen : record(work("known"), at(1000, 3)).in("known_registers")) {
    const uint64_t loop = seen.gprs.at(x86::kDi);
    const uint64_t offset = seen.ip - loop;
    if (offset > 15) continue;
    ++checked;
    EXPECT_EQ(seen.abi, 6U);
    EXPECT_EQ(seen.gprs.at(x86::kIp), seen.ip);
    EXPECT_EQ(seen.gprs.at(x86::kR8 + 4), 0x1122334455667788U);
    EXPECT_EQ(seen.gprs.at(x86::kMxcsr) & ~0x3f, 0x9fc0U);
    EXPECT_EQ(first_lanes(seen.vectors.at(7), 8), counting_from(8, 8));

    // Where the load's last and next operands are in the array.
    const uint64_t last = seen.gprs.at(x86::kAx) - (offset >= kLoadBytes + kAddBytes ? 32 : 0);
    const uint64_t next = offset == 0 ? last : last + 32;
    std::map<bool, Lanes> operands;
    for (const Operand& operand : seen.operands) {
      if (operand.instruction == loop) operands[operand.ahead] = operand.lanes();
    }
    if (next != kArrayBytes) {
      EXPECT_EQ(operands[true], counting_from(next / 4, 8));
    }
    EXPECT_EQ(operands[false], counting_from(last / 4, offset == 0 ? 0 : 8));
  }
  EXPECT_GT(checked, 40U);
}

TEST(Recorder, Sees32BitCode) {
  RecordOptions options = at(5000, 1);
  options.call_graph = true;
  const std::vector<Seen> samples = record({SUBJECTS "i386"}, options).in("narrow_loop");
  ASSERT_GT(samples.size(), 10U);
  const Seen& seen = samples[samples.size() / 2];
  EXPECT_EQ(seen.abi, 5U);
  EXPECT_EQ(seen.gprs.at(x86::kSi), 0x600dcafeU);
  EXPECT_EQ(first_lanes(seen.vectors.at(3), 4), counting_from(1, 4));
  EXPECT_EQ(seen.operands.at(0).lanes(), counting_from(1, 4));
  EXPECT_EQ(seen.callers.at(0), "_start");
}

// The sample, in the same run of steps as sample `n`, whose instruction reads that operand of it.
const Seen* step_that_reads(const std::vector<Seen>& samples, size_t n, const Operand& operand) {
  if (operand.ahead) {
    while (samples[n].ip != operand.instruction) {
      ++n;
      if (n == samples.size() || samples[n].cause != SampleCause::kStep) return nullptr;
    }
    return &samples[n];
  }
  // The recorder cannot see a jump into the code before the IP. The reader can, and then it does
  // not use the operands that rely on an instruction that the jump passed by.
  const uint64_t first = operand.instruction - operand.lead;
  const Seen* reader = nullptr;
  for (; samples[n].ip != first; --n) {
    if (samples[n].cause != SampleCause::kStep) return nullptr;
    const uint64_t before = samples[n - 1].ip;
    if (before < first || before >= samples[n].ip) return nullptr;
    if (before == operand.instruction) reader = &samples[n - 1];
  }
  return reader;
}

// Within a run of steps, the operand of the instruction at the IP is certain. What the other
// samples say of that instruction must agree.
TEST(Recorder, OperandsAreThoseThatInstructionsReallyRead) {
  const char* const kProgram =
      "import decimal, math, zlib\n"
      "for n in range(40):\n"
      "  text = str([math.sin(x) * math.exp(x / 999) for x in range(3000)]).encode()\n"
      "  zlib.compress(text), sorted(text.split()), decimal.Decimal(n).sqrt()\n";
  const std::vector<Seen> samples = record({"python3", "-c", kProgram}, at(200, 60)).samples;
  std::map<bool, size_t> checked;
  for (size_t n = 0; n < samples.size(); ++n) {
    for (const Operand& operand : samples[n].operands) {
      if (operand.instruction == samples[n].ip) continue;
      const Seen* const reader = step_that_reads(samples, n, operand);
      if (reader == nullptr || reader->operands.empty()) continue;
      const Operand& real = reader->operands[0];
      if (real.instruction != operand.instruction) continue;
      ++checked[operand.ahead];
      // The kernel changes the clock that the vDSO reads, also between two steps.
      const auto& bytes = samples[n].binary == "[vdso]" ? real.bytes : operand.bytes;
      ASSERT_EQ(std::pair(operand.address, bytes), std::pair(real.address, real.bytes))
          << samples[n].binary << " " << samples[n].symbol << "+" << samples[n].offset
          << ", offset " << static_cast<int64_t>(operand.instruction - samples[n].ip);
    }
  }
  EXPECT_GT(checked[true], 200U);
  EXPECT_GT(checked[false], 100U);
}

TEST(Recorder, SamplesThreadsByTheirCpuTime) {
  const Session session = record(work("shares"), at(1000));
  auto threads = session.time_by(&Seen::thread);
  EXPECT_NEAR(threads["steady"], 600, 60);
  EXPECT_NEAR(threads["bursty"], 300, 60);
  EXPECT_LT(threads["asleep"], 5);
  // Not where it sleeps.
  EXPECT_GT(session.time_by(&Seen::symbol)["bursty"], 180);
  EXPECT_LT(session.samples.size(), 1000U);
}

TEST(Recorder, StepsFollowTheirSampleAndShareItsTime) {
  const Session session = record(work("after-exec"), at(500, 8));
  // The program counts the time of the steps towards its 100 ms, and the recording does not.
  EXPECT_NEAR(session.time_by(&Seen::thread)["work"], 80, 50);
  size_t whole_runs = 0;
  for (size_t n = 1; n < session.samples.size(); ++n) {
    const Seen& seen = session.samples[n];
    if (seen.cause != SampleCause::kStep) continue;
    EXPECT_EQ(seen.step, session.samples[n - 1].step + 1);
    EXPECT_NE(seen.ip, session.samples[n - 1].ip);
    EXPECT_LE(seen.step, 8U);
    whole_runs += seen.step == 8 ? 1 : 0;
  }
  EXPECT_GT(whole_runs, 5U);
}

TEST(Recorder, SamplesHundredsOfThreadsThatBlockEverySignal) {
  const Session session = record(work("crowd"), at(2000, 2, kFpInvalid));
  std::set<int32_t> tids;
  for (const Seen& seen : session.in("steady")) tids.insert(seen.tid);
  EXPECT_GT(tids.size(), 20U);
}

TEST(Recorder, FollowsForkVforkAndExec) {
  const Session session = record(work("family"), at(1000));
  auto symbols = session.time_by(&Seen::symbol);
  EXPECT_NEAR(symbols["in_child"], 100, 35);
  EXPECT_NEAR(symbols["after_exec"], 200, 70);
  std::set<int32_t> pids;
  for (const Seen& seen : session.in("after_exec")) pids.insert(seen.pid);
  EXPECT_EQ(pids.size(), 2U);
}

// How many of them the tracer meets is up to the scheduler. The summary tells what it missed.
TEST(Recorder, CountsProcessesThatLiveForLessThanAPeriod) {
  RecordOptions options = at(249);
  options.finished = [](const RecordSummary& summary) {
    std::cerr << summary.time_used << " " << summary.time_sampled;
  };
  const Session session = record(work("brood"), options);
  std::map<int32_t, uint64_t> times;
  uint64_t total = 0;
  for (const Seen& seen : session.samples) {
    times[seen.pid] += seen.period;
    total += seen.period;
  }
  EXPECT_GT(times.size(), 20U);
  for (const auto& [pid, time] : times) EXPECT_GE(time, recorder::kSecond / 249) << pid;

  uint64_t used = 0, sampled = 0;
  std::istringstream(session.output) >> used >> sampled;
  EXPECT_GT(used, 400 * recorder::kMillisecond);
  EXPECT_EQ(sampled, total);
  EXPECT_LT(sampled, used * 3 / 2);
}

TEST(Recorder, TellsApartLibrariesAtOneAddress) {
  const Session session =
      record({SUBJECTS "work", "plugins", SUBJECTS "first.so", SUBJECTS "second.so"}, at(1000));
  auto binaries = session.time_by(&Seen::binary);
  EXPECT_NEAR(binaries["first.so"], 100, 35);
  EXPECT_NEAR(binaries["second.so"], 100, 35);
}

void expect_callers(const char* scene, RecordOptions options) {
  options.call_graph = true;
  const std::vector<Seen> samples = record(work(scene), options).in("innermost");
  ASSERT_GT(samples.size(), 20U);
  for (const Seen& seen : samples) {
    ASSERT_GE(seen.callers.size(), 4U);
    EXPECT_EQ(seen.callers[0], "middle");
    EXPECT_EQ(seen.callers[1], "outermost");
    EXPECT_EQ(seen.callers.back(), "_start");
  }
}

TEST(Recorder, UnwindsWithoutFramePointers) { expect_callers("callers", at(1000, 2)); }

// The first sample must come after the file is mapped, hence the lower rate.
TEST(Recorder, UnwindsWhateverFileIsMappedLowest) { expect_callers("passing-file", at(200, 2)); }

class Undisturbed : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(, Undisturbed,
                         testing::Values("short_waits", "ignored_signals", "handled_signal",
                                         "transfers", "own_signals", "flags", "stopped_child"),
                         [](const auto& info) { return info.param; });

TEST_P(Undisturbed, BySamples) {
  EXPECT_EQ(record({SUBJECTS "calls", GetParam()}, at(20'000)).output, "");
}

TEST_P(Undisturbed, ByStepsAndTraps) {
  EXPECT_EQ(record({SUBJECTS "calls", GetParam()}, at(5000, 4, kAllTraps)).status, 0);
}

using Trap = std::pair<std::string, unsigned>;

// Checks that the program prints what it does without traps.
std::vector<Trap> traps_of(const char* scene, unsigned kinds = kAllTraps) {
  const Session session = record(floats(scene), at(1000, 2, kinds));
  EXPECT_NE(session.output, "");
  EXPECT_EQ(session.output, run_plainly(floats(scene)).output);
  std::vector<Trap> traps;
  traps.reserve(session.traps.size());
  for (const Seen& seen : session.traps) traps.emplace_back(seen.symbol, seen.exceptions);
  return traps;
}

TEST(Traps, FindTheOneNanOfARun) {
  constexpr uint32_t kInfinity = 0x7f800000;
  const Session session = record(floats("once"), at(1000, 8, kFpInvalid));
  ASSERT_EQ(session.traps.size(), 1U);
  const Seen& trap = session.traps[0];
  EXPECT_EQ(trap.cause, SampleCause::kTrap);
  EXPECT_EQ(Trap(trap.symbol, trap.exceptions), Trap("difference", kFpInvalid));
  EXPECT_EQ(trap.vectors.at(0).at(0), kInfinity);
  EXPECT_EQ(trap.operands.at(0).lanes(), Lanes{kInfinity});
  EXPECT_EQ(trap.callers.at(0), "simulate");
  ASSERT_FALSE(session.samples.empty());
  for (const Seen& seen : session.samples) EXPECT_EQ(seen.gprs.at(x86::kMxcsr) & ~0x3f, 0x1f80U);
}

TEST(Traps, TellEachKind) {
  EXPECT_THAT(traps_of("each_kind"),
              ElementsAre(Pair("difference", kFpInvalid), Pair("quotient", kFpDivide),
                          Pair("product", kFpOverflow), Pair("product", kFpUnderflow),
                          Pair("product", kFpUnderflow), Pair("sum", kFpDenormal)));
  EXPECT_THAT(traps_of("each_kind", kFpDivide), ElementsAre(Pair("quotient", kFpDivide)));
}

TEST(Traps, ComeBackAfterTheProgramSetsMxcsr) {
  EXPECT_EQ(std::ranges::count(traps_of("own_modes"), Trap("quotient", kFpDivide)), 3);
}

TEST(Traps, AFloodNeitherStallsTheRunNorHidesAnotherKind) {
  const std::vector<Trap> traps = traps_of("flood");
  EXPECT_THAT(traps, Contains(Pair("quotient", kFpInvalid)));
  EXPECT_THAT(traps, Contains(Pair("sum", kFpDenormal)));
}

TEST(Traps, LeaveTheProgramsSignalsAlone) {
  for (const char* scene : {"blocked", "ignored", "own_trap"}) {
    EXPECT_THAT(traps_of(scene), ElementsAre(Pair("quotient", kFpInvalid))) << scene;
  }
}

template <typename Condition>
bool eventually(Condition condition) {
  for (int tries = 0; tries < 30'000 && !condition(); ++tries) usleep(1000);
  return condition();
}

void let_it_work(pid_t pid) {
  clockid_t clock = 0;
  clock_getcpuclockid(pid, &clock);
  const uint64_t enough = recorder::now(clock) + 40 * recorder::kMillisecond;
  EXPECT_TRUE(eventually([&] { return recorder::now(clock) > enough; }));
}

TEST(Attach, TheProcessRunsOnHoweverWeEnd) {
  const pid_t program = start(floats("endless"));
  const auto traced = [&] { return recorder::TaskStatus(program).id("TracerPid") != 0; };
  let_it_work(program);
  for (const int signal : {SIGINT, SIGKILL, SIGTERM, SIGKILL, SIGHUP, SIGKILL}) {
    RecordOptions options = at(2000, 50, kFpInvalid);
    options.output = "attach.data";
    const pid_t front = fork();
    if (front == 0) _exit(record_process(program, options));
    EXPECT_TRUE(eventually(traced));
    let_it_work(program);
    int status = -1;
    kill(front, signal);
    waitpid(front, &status, 0);
    EXPECT_EQ(status, signal == SIGKILL ? SIGKILL : 0);
    EXPECT_TRUE(eventually([&] { return !traced(); }));
    let_it_work(program);
    ASSERT_EQ(waitpid(program, &status, WNOHANG), 0) << status;

    const Session session = read_recording(options.output);
    EXPECT_EQ(session.traps.at(0).symbol, "quotient");
    EXPECT_EQ(session.traps.at(0).thread, "floats");
  }
  kill(program, SIGKILL);
  waitpid(program, nullptr, 0);
}

TEST(Attach, TheProcessSurvivesAnMxcsrThatItSavedWithTheTrapsOn) {
  unlink("start");
  unlink("divide");
  const pid_t program = start(floats("scoped"));
  const auto status_of = [&](const char* key) { return recorder::TaskStatus(program).number(key); };
  RecordOptions options = at(249, 0, kFpInvalid);
  options.output = "attach.data";
  unlink(options.output.c_str());
  const pid_t front = fork();
  if (front == 0) _exit(record_process(program, options));
  EXPECT_TRUE(eventually([&] { return access(options.output.c_str(), F_OK) == 0; }));
  const uint64_t waits = status_of("voluntary_ctxt_switches");
  EXPECT_TRUE(eventually([&] { return status_of("voluntary_ctxt_switches") > waits + 100; }));
  close(creat("start", 0600));
  let_it_work(program);

  int status = -1;
  kill(front, SIGINT);
  waitpid(front, &status, 0);
  EXPECT_EQ(status, 0);
  close(creat("divide", 0600));
  EXPECT_TRUE(eventually([&] { return status_of("TracerPid") == 0; }));
  let_it_work(program);
  kill(program, SIGKILL);
  waitpid(program, &status, 0);
  EXPECT_EQ(status, SIGKILL);
}

}  // namespace
}  // namespace perfregs::test
