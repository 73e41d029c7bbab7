// SPDX-License-Identifier: GPL-2.0
// report, annotate and diff as a user runs them, on made-up recordings of loops.cc.
#include <gmock/gmock.h>

#include <fstream>

#include "run_command.h"
#include "scene.h"

namespace perfregs::cli {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
constexpr float kDenormal = 1e-40F;
constexpr const char* kKernelSymbol = "_ZN5space6kernelIJyteEEEvv";
const std::string kKernelName = "space::kernel<unsigned long long, unsigned short, long double>";

// Samples at the start of one function's loop.
struct Burst {
  const char* function = "";
  size_t samples = 100;
  float odd_lanes = 1.5;  // what lanes 1, 3, 5 and 7 of the odd registers hold
  uint64_t period = 1000;
  bool called = false;  // by outer()
};

// A recording of `cycles` whose bursts follow each other, from 10 s on, with a sample every 10 ms.
std::string recording_of(const std::vector<Burst>& bursts, bool second_build = false,
                         bool vectors = true) {
  test::Attr event = test::event_with(vectors ? 4 : 0, 8);
  event.name = "cycles";
  event.config = 0;
  event.freq = true;
  event.regs_intr = 1;
  event.sample_type |= test::fields({Field::kPeriod, Field::kCallchain});
  test::Scene scene(event);
  if (second_build) {
    scene.builder().build_id(SECOND_BUILD_PATH, std::string(8, '\x22'));
    scene.map(test::kPid, 3, test::kBase, SECOND_BUILD_PATH);
  }
  constexpr uint64_t kUserContext = -512;
  uint64_t time = 10 * kSecond;
  for (const Burst& burst : bursts) {
    const uint64_t ip = test::kBase + test::Subject::offset_of(burst.function) + 1;
    std::vector<uint64_t> words = {burst.period, 2, kUserContext, ip};
    if (burst.called) {
      words.push_back(test::kBase + test::Subject::offset_of("outer") + 3);
      ++words[1];
    }
    words.insert(words.end(), {vectors ? 6U : 2U, 0});
    if (vectors) words.insert(words.end(), {8, 4, 0, 0});
    for (unsigned n = 0; vectors && n < 8; ++n) {
      words.insert(words.end(), 4, test::floats({2.5, n % 2 != 0 ? burst.odd_lanes : 3.5F})[0]);
    }
    for (size_t n = 0; n < burst.samples; ++n, time += kSecond / 100) {
      scene.builder().sample(ip, test::kPid, time, words);
    }
  }
  return scene.builder().build();
}

// The number of the first line of loops.cc with that text.
std::string line_with(const std::string& text) {
  std::ifstream source(LOOPS_DIRECTORY "/loops.cc");
  unsigned number = 1;
  for (std::string line; std::getline(source, line) && line.find(text) == line.npos;) ++number;
  return std::to_string(number);
}

class CommandLine : public RunsCommand {
 protected:
  void SetUp() override {
    RunsCommand::SetUp();
    save("perf.data", recording_of({{.function = "scale", .samples = 200, .period = 500},
                                    {"decay", 100, kDenormal, 9000, true}}));
  }
};

TEST_F(CommandLine, SharesFollowThePeriodsAndCountsDoNot) {
  EXPECT_EQ(
      json("report", "[.functions[], .loops[] | [.symbol, .share, .samples, .at_stake]]"),
      R"([["decay",0.9,100,100],["scale",0.1,200,0],["decay",0.9,100,100],["scale",0.1,200,0]])");
  const std::string report = text("report");
  EXPECT_HAS(report, "This affects 90.0% of the time");
  EXPECT_HAS(report, "10.0% (200) 256");
  EXPECT_HAS(report, "200 samples (10.0%)");

  save("perf.data", recording_of({{"decay", 300, kDenormal, 100}, {"decay", 100, 1.5, 900}}));
  EXPECT_EQ(json("report",
                 ".instructions[0] | [.denormal.share, .denormal.share_of_samples, "
                 "(.operands[] | select(.name == \"ymm1\").top_values[0] | .share, .samples)]"),
            "[0.125,0.25,0.75,100]");
}

TEST_F(CommandLine, TheJsonHasItsVersionAndAFindingItsLoopTimesAndCallers) {
  EXPECT_EQ(json("report", "[.version, .unseen, .samples, .first_time]"), "[1,0,300,10000000000]");
  EXPECT_EQ(json("report",
                 ".loops[.findings[0].loop].symbol, (.findings[] | [.kind, .share, "
                 ".first_time, .last_time, (.timeline | length, .[0], (add | round)), "
                 "(.callers[] | .share, .frames[].symbol)])"),
            "\"decay\"\n[\"denormals\",0.5,12000000000,12990000000,64,0,1,1,\"outer\"]");
  EXPECT_HAS(text("report"),
             "It is called from: 100% outer (loops.cc:" + line_with("outer()") + ")");
}

TEST_F(CommandLine, TheReportIsTheSameOnAnyNumberOfThreads) {
  const std::string alone = run("regs report --format json --threads 1");
  EXPECT_HAS(alone, "denormals");
  EXPECT_EQ(run("regs report --format json --threads 16"), alone);
  EXPECT_HAS(run("regs report --threads 1000"), "--threads: 1000 is more than 256");
}

TEST_F(CommandLine, AHiddenOperandIsNoAllClearAndNoZero) {
  save("perf.data", recording_of({{"hidden"}}));
  const std::string report = text("report");
  EXPECT_HAS(report, "100% of it could not be judged. - 100% reads an input from memory");
  EXPECT_LACKS(report, "No findings");
  EXPECT_LACKS(report, " 0%");
  EXPECT_EQ(json("report", "[.unseen, .unseen_reasons[].reason, .functions[0].denormal.share]"),
            R"([1,"in_memory",null])");
  EXPECT_THAT(run("regs report --fail-on any >/dev/null"),
              testing::MatchesRegex("perf-regs: warning: .* could not be judged."));
}

TEST_F(CommandLine, TemplateNamesAreShortOnlyInText) {
  save("perf.data", recording_of({{kKernelSymbol, 100, kDenormal}, {"scale"}}));
  const std::string report = text("report");
  EXPECT_HAS(report, "1. space::kernel<...> computes on denormals");
  EXPECT_HAS(report, "step (loops.cc:" + line_with("void step") + ") in space::kernel<...>");
  EXPECT_LACKS(report, "unsigned short");
  EXPECT_EQ(json("report", ".findings[0].symbol"), '"' + kKernelName + '"');
  EXPECT_HAS(run("regs report --format csv"), "denormals,cycles,\"" + kKernelName + "\",");
  EXPECT_EQ(json("report -S 'space::kernel<...>'", ".events[0].samples"), "100");
  for (const std::string& name :
       {kKernelName, std::string("space::kernel<...>"), std::string("kernel")}) {
    EXPECT_EQ(json("annotate '" + name + "'", ".functions[].symbol"), '"' + kKernelName + '"');
  }
}

TEST_F(CommandLine, TimeSelectsSamples) {
  const auto selected = [](const std::string& time) {
    return json("report --time '" + time + "'", "[.events[].samples, .findings[].kind]");
  };
  EXPECT_EQ(selected(",11.99"), "[200]");
  EXPECT_EQ(selected("12.5,"), R"([50,"denormals"])");
  EXPECT_EQ(selected("10,10.09 11,11.04"), "[15]");
  EXPECT_EQ(selected("10%/1,10%/3"), "[60]");
  EXPECT_EQ(selected("80%-100%"), R"([60,"denormals"])");
  EXPECT_HAS(text("report --time 20,"), "No sample matches the filters.");
  EXPECT_THAT(run("regs report --time 12,11"),
              testing::MatchesRegex(".*stops before it starts.*\\[2]"));
}

TEST_F(CommandLine, CsvIsOneTable) {
  EXPECT_EQ(run("regs report --format CSV | cut -d, -f1-4,9-12,16"),
            "type,kind,event,symbol,samples,share,at_stake,stake,denormal\n"
            "finding,denormals,cycles,decay,100,0.5,100,0.9,\n"
            "summary,,,,300,,,,\n"
            "function,,cycles,decay,100,0.9,100,0.9,0.5\n"
            "function,,cycles,scale,200,0.1,0,0,0\n"
            "loop,,cycles,decay,100,0.9,100,0.9,0.5\n"
            "loop,,cycles,scale,200,0.1,0,0,0\n"
            "instruction,,cycles,decay,100,0.9,100,0.9,0.5\n"
            "instruction,,cycles,scale,200,0.1,0,0,0");
}

TEST_F(CommandLine, FailOnGivesStatus3) {
  const std::string failure =
      "perf-regs: --fail-on denormals: decay computes on denormals (loops.cc:" +
      line_with("decays") + ")[3]";
  EXPECT_EQ(run("regs report --fail-on Scalar,DENORMALS >/dev/null"), failure);
  EXPECT_EQ(run("regs report --fail-on nan-origin --fail-on scalar >/dev/null"), "");
  EXPECT_EQ(run("exec 3> >(true); wait $!; regs report --fail-on any >&3"), failure);
  EXPECT_THAT(
      run("regs report --fail-on slow"),
      testing::MatchesRegex(".*'slow'; choose from denormals, .*flush_mode, or any.*\\[2]"));
}

TEST_F(CommandLine, SeveralInputsAreAddedUp) {
  save("with,comma", recording_of({{"scale", 100, 1.5, 10'000}}));
  EXPECT_EQ(
      json("report -i perf.data -i with,comma", "[.samples, (.functions[] | .samples, .share)]"),
      "[400,100,0.45,300,0.55]");
  EXPECT_THAT(run("regs report -i absent -i perf.data"),
              testing::MatchesRegex(".*absent: No such.*\\[1]"));
  EXPECT_HAS(run("regs report -i - -i - <perf.data"), "only once");
}

TEST_F(CommandLine, ThePageNeverReplacesARecording) {
  ASSERT_EQ(run("cp perf.data copy; ln -s perf.data link; mkdir many; cp perf.data many/data; "
                "echo part >many/data.0; echo damaged >bad"),
            "");
  for (const char* script :
       {"regs report --html perf.data", "regs report -i - --html perf.data <perf.data",
        "regs report -i - --html perf.data < <(cat perf.data)", "regs report --html link",
        "regs report --html copy", "regs report --html many/data.0",
        "regs report -i - --html bad <bad"}) {
    EXPECT_THAT(run(script), testing::MatchesRegex(".*would overwrite the recording.*\\[2]"))
        << script;
  }
  EXPECT_EQ(run("cmp perf.data copy && cmp copy many/data && cat many/data.0 bad"),
            "part\ndamaged");
  EXPECT_EQ(run("echo old >page; regs report --html page >/dev/null && head -n 1 page"),
            "<!DOCTYPE html>");
}

TEST_F(CommandLine, ThePageQuotesSourceUnlessToldNotTo) {
  const std::string quoted = "// &#60;b&#62;decays&#60;/b&#62;";
  EXPECT_HAS(run("regs report --html -"), quoted);
  EXPECT_LACKS(run("regs report --html - --no-source"), "decays");
  ASSERT_EQ(run("mkdir root; cp --parents '" SUBJECT_PATH "' root"), "");
  const std::string rooted = run("regs report --html - --symfs root");
  EXPECT_HAS(rooted, "decay computes on denormals");
  EXPECT_LACKS(rooted, "decays");
  EXPECT_HAS(run("regs report --html - --symfs root --source-dir '" LOOPS_DIRECTORY "'"), quoted);
}

TEST_F(CommandLine, AnnotateShowsSourceAssemblyAndLanes) {
  const std::string listing = text("annotate");
  EXPECT_THAT(listing,
              testing::StartsWith("decay (libloops-first.so): 100 samples of cycles, 90.0% of"));
  EXPECT_HAS(listing, "; loops.cc:" + line_with("decays") + " LOOP(\"vmulps %ymm2");
  EXPECT_THAT(listing,
              testing::ContainsRegex(
                  " nop 100% [0-9a-f]+ \\| vmulps ymm0, ymm1, ymm2 \\[.D.D.D.D\\] 50.0% denormal.* "
                  "<- finding 1 [0-9a-f]+ \\| dec rcx [0-9a-f]+ \\| jnz .* [0-9a-f]+ ret "));
  EXPECT_HAS(text("annotate scale"), "| vmulps ymm0, ymm3, ymm4 [........]");
  EXPECT_LACKS(text("annotate --no-source"), "loops.cc");
  EXPECT_EQ(json("annotate --symbol scale", "[.functions[].instructions[] | .samples]"),
            "[0,200,0,0,0]");
  EXPECT_THAT(
      run("regs annotate count"),
      testing::MatchesRegex(".*called 'count'; these functions have samples: decay, scale.*\\[2]"));
}

TEST_F(CommandLine, DiffSaysWhatWasFixedWhatIsNewAndWhatStayed) {
  save("perf.data.old",
       recording_of({{"decay", 100, kDenormal}, {"scale", 100, kDenormal}, {"blend"}}));
  save("perf.data",
       recording_of({{"decay", 100, kDenormal}, {"scale"}, {"blend", 100, kDenormal}}, true));
  const std::string statuses = "[.fixed, .new, .stayed, .unknown | map(.symbol)]";
  EXPECT_EQ(json("diff", statuses), R"([["scale"],["blend"],["decay.constprop.0"],[]])");
  EXPECT_EQ(json("diff --no-source", statuses), json("diff", statuses));
  EXPECT_EQ(json("diff", ".stayed[0] | [.old.line, .new.line]"),
            "[" + line_with("decays") + ",204]");
  const std::string diff = text("diff perf.data.old perf.data");
  EXPECT_HAS(diff, "Findings: 1 fixed, 1 new, 1 stayed.");
  EXPECT_HAS(diff, "Fixed: scale computes on denormals");
  EXPECT_THAT(run("regs diff --fail-on denormals >/dev/null"),
              testing::MatchesRegex(".*: blend .*\\[3]"));
  EXPECT_EQ(run("regs diff --fail-on any perf.data perf.data >/dev/null"), "");

  save("blind.data", recording_of({{"decay"}, {"scale"}}, true, false));
  EXPECT_EQ(json("diff perf.data.old blind.data", statuses), R"([[],[],[],["decay","scale"]])");
  EXPECT_HAS(text("diff blind.data"), "It may have been there before.");
}

TEST_F(CommandLine, ThousandsOfMissingBinariesTakeAFewLines) {
  test::Builder builder;
  builder.event({});
  for (uint32_t pid = 100; pid < 2100; ++pid) {
    builder.mmap(pid, 1, 0x400000, 0x1000, 0, "/no/such/directory/test-" + std::to_string(pid));
    builder.sample(0x400010, pid, 2);
  }
  save("perf.data", builder.build());
  EXPECT_HAS(text("report"), " (1 sample) and 1,995 more.");
  EXPECT_LT(std::stoi(run("regs report | wc -l")), 80);
  EXPECT_EQ(json("report", ".binaries | length"), "2000");
}

}  // namespace
}  // namespace perfregs::cli
