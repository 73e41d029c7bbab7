// SPDX-License-Identifier: GPL-2.0
// The command on programs that the tests compile, and on processes and files of unusual size.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "builder.h"
#include "run_command.h"
#include "symbols/shell.h"

namespace perfregs::cli {
namespace {

constexpr uint32_t kProcess = 100;
constexpr uint64_t kLoadAddress = 0x7f0000000000;

class Binaries : public RunsCommand {
 protected:
  // The limits are ten times what the command needs here, and far less than a quadratic algorithm
  // or a whole huge file would take.
  static std::string limited(const std::string& script) {
    return run("ulimit -t 30 -d $((2 << 20)); " + script);
  }

  std::string report(const std::string& filter) {
    save("perf.data", builder_.build());
    return limited("regs report --symfs . --format json --top 0 | jq -c '" + filter + "'");
  }

  // Builds the program /app, and maps it into kProcess.
  void start(const std::string& compiler, const std::string& file, const std::string& source) {
    save(file, source);
    test::run(fmt::format("{} -Wl,--build-id=0x01020304 -o app {}", compiler, file));
    builder_.build_id("/app", "\1\2\3\4").mmap(kProcess, 1, kLoadAddress, 1 << 20, 0, "/app");
  }

  static uint64_t entry_of(const std::string& symbol) {
    const std::string command = "nm -P app | awk '$1 == \"" + symbol + "\" { print $3 }'";
    return kLoadAddress + std::stoull(test::run(command), nullptr, 16);
  }

  // Each argument at the entry of a function, if CX, DX, SI and DI hold 2, 3, 4 and 5.
  std::string arguments_of(const std::string& symbol) {
    builder_.event({.sample_type = test::Attr().sample_type | test::fields({Field::kRegsIntr}),
                    .regs_intr = 0x3c});
    const uint64_t entry = entry_of(symbol);
    for (int n = 0; n < 100; ++n) builder_.sample(entry, kProcess, 2, {2, 2, 3, 4, 5});
    return report(
        R"(def named: if (.parameter // "") == "" then .name else .parameter end;
           .instructions[] | select(.samples > 0) |
           [.symbol, (.arguments[] | named + "=" + .top_values[0].text)])");
  }

  // Samples the anonymous code at 0x5000.
  void start_jit(const std::string& command_that_prints_its_map) {
    run(fmt::format("mkdir tmp; {{ {}; }} >tmp/perf-100.map", command_that_prints_its_map));
    builder_.event({}).mmap(kProcess, 1, 0x5000, 0x1000, 0x5000, "//anon");
    builder_.sample(0x5000, kProcess, 2);
  }

  test::Builder builder_;
};

constexpr const char* kFunctions = "[.functions[] | .symbol, .samples]";

TEST_F(Binaries, AnMsAbiFunctionGetsItsOwnRegisters) {
  start("gcc -O0 -g -shared", "a.c",
        "__attribute__((ms_abi)) long hot(long key, long buckets) { return key % buckets; }\n");
  EXPECT_EQ(arguments_of("hot"), R"(["hot","key=2","buckets=3"])");
}

TEST_F(Binaries, ArgumentsKeepTheirNamesWithSplitDwarf) {
  start("gcc -O2 -g -gsplit-dwarf -shared", "a.c",
        "long hot(long key, long buckets) { return key % buckets; }\n");
  EXPECT_EQ(arguments_of("hot"), R"(["hot","key=5","buckets=4"])");
}

TEST_F(Binaries, FortransReferencesAreShownAsAddresses) {
  start("gfortran -O2 -g -shared", "a.f90",
        "module physics\ncontains\nsubroutine step(n, dt)\ndt = dt * n\nend\nend\n");
  EXPECT_EQ(arguments_of("__physics_MOD_step"), R"(["physics::step","&n=5","&dt=4"])");
}

TEST_F(Binaries, PromotedArgumentsLeaveBareRegisters) {
  start("clang -O3 -g", "a.c", R"(
    static __attribute__((noinline)) double hot(const double *gain, const long *n) { return *gain * *n; }
    int main(int n, char **v) { double g = n; long m = (long)v; return hot(&g, &m); }
  )");
  EXPECT_EQ(arguments_of("hot"), R"(["hot","di=5","si=4","dx=3","cx=2"])");
}

TEST_F(Binaries, TheLastOfALongChainOfForksStillHasTheFirstOnesCode) {
  start("gcc -shared", "a.c", "void hot(void) {}\n");
  builder_.event({});
  const uint64_t entry = entry_of("hot");
  for (uint32_t pid = kProcess + 1; pid <= kProcess + 200'000; ++pid) {
    builder_.fork(pid - 1, pid, pid).sample(entry, pid, pid + 1);
    // Copying a parent's mappings to each child would be quadratic as well.
    if (pid % 10 == 0) builder_.mmap(pid, pid, pid * 0x1000ULL, 0x1000, 0, "/app");
  }
  EXPECT_EQ(report(kFunctions), R"(["hot",200000])");
  EXPECT_EQ(limited("regs dump --symfs . --format csv | grep -c hot"), "200000");
}

TEST_F(Binaries, AJitMapWithAHugeHoleCostsAWarning) {
  start_jit("echo 5000 10 jitted; truncate -s 6G /dev/stdout");
  EXPECT_THAT(report(kFunctions), testing::MatchesRegex(R"(.*\.map: it has holes.*\["jitted",1])"));
}

TEST_F(Binaries, AJitMapWithTooManyNamesCostsAWarning) {
  start_jit(R"(perl -e 'printf "%x 10 %s\n", 0x5000 + 16 * $_, "x" x 60000 for 0 .. 5000')");
  EXPECT_THAT(report(kFunctions), testing::MatchesRegex(R"(.*limit of 256 MiB.\[[^x]*,1])"));
}

TEST_F(Binaries, AJitThatReusesAnAddressMayWriteAnyAmount) {
  start_jit(R"(perl -e 'printf "5000 10 %s\n", "x" x 60000 for 0 .. 5000'; echo 5000 10 last)");
  EXPECT_EQ(report(kFunctions), R"(["last",1])");
}

TEST_F(Binaries, OneThatShrinksWhileItIsReadIsExplained) {
  start("gcc -shared", "a.c", "void early(void) {} void late(void) {}\n");
  builder_.event({});
  const uint64_t early = entry_of("early");
  // More than all threads can have read when the full pipe holds them back.
  for (int n = 0; n < 100'000; ++n) builder_.sample(early, kProcess, 2);
  save("perf.data", builder_.sample(entry_of("late"), kProcess, 3).build());
  EXPECT_THAT(limited("regs dump --symfs . | { head -c 1 && : >app && cat; } >/dev/null"),
              testing::EndsWith("a binary that it names, shrank while it was being read[1]"));
}

}  // namespace
}  // namespace perfregs::cli
