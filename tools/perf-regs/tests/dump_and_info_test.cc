// SPDX-License-Identifier: GPL-2.0
// What dump and info print for the recordings of fixtures.cc.
#include <gmock/gmock.h>

#include "fixtures.h"
#include "run_command.h"

namespace perfregs::cli {
namespace {

class OnFixtures : public RunsCommand {
 protected:
  void SetUp() override {
    RunsCommand::SetUp();
    for (const auto& [name, bytes] : test::fixtures()) save(name, bytes);
  }

  // Standard output alone, after a filter if there is one.
  static std::string output(const std::string& arguments, const std::string& filter = "cat") {
    return run("regs " + arguments + " 2>errors | " + filter);
  }
};

using Dump = OnFixtures;
using Info = OnFixtures;

TEST_F(Dump, JsonlIsTheSameForEveryLayoutOfAFile) {
  const std::string what = R"("period":1009,"event":"instructions:pp","sym":"[unknown]")";
  const std::string whole =
      "0xffffffffffffffff000000000000000700000000000000060000000000000005"
      "000000000000000400000000000000037f80000000000001c00000003fc00000";
  const std::string narrowed = "0x" + std::string(96, '0') + "000000000000000b000000000000000a";
  const std::string expected =
      R"({"pid":7,"tid":7,"time":1000000001,)" + what +
      R"(,"ip":"0x400010","intr":{"ax":"0x0","r16":"0x16","ssp":"0x55","zmm31":")" + whole +
      R"(","k1":"0xf0"},"user":{"ax":"0x9"}})" + "\n" + R"({"pid":7,"tid":7,"time":1000000002,)" +
      what + R"(,"ip":"0x400020","intr":{"ax":"0x1","r16":"0x2","ssp":"0x3","zmm31":")" + narrowed +
      R"(","k1":"0x0"},"user":null})" + "\n" + R"({"pid":8,"tid":8,"time":1000000003,)" + what +
      R"(,"ip":"0x400030","intr":{"ax":"0x1","r16":"0x2","ssp":"0x3","zmm31":null,"k1":null},)"
      R"("user":null})";
  for (const std::string name :
       {"zmm", "zmm-pipe", "zmm-big-endian", "zmm-zstd", "zmm-zstd2-pipe"}) {
    EXPECT_EQ(output("dump --format jsonl -i " + name + ".data"), expected) << name;
  }
}

TEST_F(Dump, WarnsOfMissingBinariesAndLostSamples) {
  const std::string warnings = run("regs dump -i zmm.data >/dev/null");
  EXPECT_HAS(warnings, "warning: /no/such/app ");
  EXPECT_HAS(warnings, "warning: 5 samples were lost");
}

TEST_F(Dump, JsonlLeavesOutWhatWasNotRecorded) {
  EXPECT_EQ(
      output("dump --format jsonl -i mixed.data"),
      R"({"cpu":3,"period":1009,"event":"loads","sym":"[unknown]","ip":"0x10",)"
      R"("addr":"0xbeef","intr":{"bx":"0xb","xmm3":"0x00000000000000020000000000000001"}})"
      "\n"
      R"({"period":1009,"event":"branches","sym":"[unknown]","ip":"0x20","intr":{"ax":"0xa"},)"
      R"("branches":[{"from":"0x1","to":"0x2","mispredicted":true,"cycles":5},)"
      R"({"from":"0x3","to":"0x4","mispredicted":false,"cycles":0}]})");
}

TEST_F(Dump, TextShowsLanesOfTheChosenRegisters) {
  EXPECT_EQ(output("dump -i zmm.data --as f32 --regs AX,zmm31 --regs k1"),
            R"(app 7/7 1.000000001 1009 instructions:pp 0x400010 [unknown] (/no/such/app) exact
  intr ax=0x0
  intr zmm31=[1.5 -2 1e-45 inf 4e-45 0 6e-45 0 7e-45 0 8e-45 0 1e-44 0 -nan -nan]
  intr k1=0xf0
  user ax=0x9
app 7/7 1.000000002 1009 instructions:pp 0x400020 [unknown] (/no/such/app)
  intr ax=0x1
  intr zmm31=[1.4e-44 0 1.5e-44 0 0 0 0 0 0 0 0 0 0 0 0 0]
  intr k1=0x0
  user (not collected)
app 8/8 1.000000003 1009 instructions:pp 0x400030 [unknown] (/no/such/app)
  intr ax=0x1
  intr zmm31=(not collected)
  intr k1=(not collected)
  user (not collected))");
}

TEST_F(Dump, TextShowsDataAddressesAndBranches) {
  EXPECT_EQ(output("dump --as u64 -i mixed.data"), R"([3] 1009 loads 0x10 [unknown]
  addr=0xbeef
  intr bx=0xb
  intr xmm3=[1 2]
1009 branches 0x20 [unknown]
  intr ax=0xa
  branch 0x1 [unknown] -> 0x2 [unknown] mispredicted cycles=5
  branch 0x3 [unknown] -> 0x4 [unknown])");
}

TEST_F(Dump, CsvIsOneTableForAllEvents) {
  EXPECT_EQ(output("dump --format csv --as u64 -i mixed.data"),
            "pid,tid,cpu,time,event,sym,ip,addr,intr.ax,intr.bx,intr.xmm3,branches,period\n"
            ",,3,,loads,[unknown],0x10,0xbeef,,0xb,[1 2],,1009\n"
            ",,,,branches,[unknown],0x20,,0xa,,,0x1/0x2 0x3/0x4,1009");
}

TEST_F(Dump, CsvLeavesEmptyWhatWasNotCollected) {
  EXPECT_EQ(output("dump --format csv -i zmm.data", "sed -n '1p;$p'"),
            "pid,tid,cpu,time,event,sym,ip,intr.ax,intr.r16,intr.ssp,intr.zmm31,intr.k1,user.ax,"
            "period\n"
            "8,8,,1000000003,instructions:pp,[unknown],0x400030,0x1,0x2,0x3,,,,1009");
}

TEST_F(Dump, ShowsAPeriodThatVariesAndOmitsAnUnknownOne) {
  EXPECT_EQ(output("dump -i frequency.data"),
            "1 cycles 0x10 [unknown]\n5000000000 cycles 0x20 [unknown]\ncpu-clock 0x30 [unknown]");
  EXPECT_EQ(output("dump --format jsonl -i frequency.data", "jq .period"), "1\n5000000000\nnull");
  EXPECT_EQ(output("dump --format csv -i frequency.data", "cut -d, -f5,8"),
            "event,period\ncycles,1\ncycles,5000000000\ncpu-clock,");
}

TEST_F(Dump, AHostileNameSurvivesJsonAndIsNoFormulaInCsv) {
  EXPECT_EQ(output("dump --format jsonl -i hostile.data", "jq -r .event"),
            "=1+1,\"\\\n\033[2J\xef\xbf\xbd\xc3\xa9");
  EXPECT_HAS(output("dump --format csv -i hostile.data"), "\n7,7,,3,\"'=1+1,\"\"");
}

TEST_F(OnFixtures, AHostileNameIsPrintedWithoutControlOrStrayBytes) {
  for (const std::string command :
       {"info", "info --format json", "dump", "dump --format csv", "dump --format jsonl", "report",
        "report --format csv", "report --format json", "report --html -"}) {
    ASSERT_EQ(run("regs " + command + " -i hostile.data >output 2>&1"), "") << command;
    const std::string all = run("cat output");
    EXPECT_HAS(all, "=1+1,") << command;
    EXPECT_EQ(run("LC_ALL=C.UTF-8 grep -ax '[[:print:]]*' output"), all) << command;
  }
}

TEST_F(Info, JsonHasTheTotalsAndEachEvent) {
  EXPECT_EQ(output("info --format json -i zmm.data",
                   "jq -c '[.samples, .lost_samples, .damaged], (.events[] | del(.fields))'"),
            "[3,5,false]\n"
            R"({"name":"instructions:pp","samples":3,"exact_ip":1,"precise":2,"period":1009,)"
            R"("narrow":true,"allow_skid":true,"intr":{"registers":["ax","r16","ssp","zmm31",)"
            R"("k1"],"collected":3,"with_vectors":2},"user":{"registers":["ax"],"collected":1,)"
            R"("with_vectors":0}})");
}

TEST_F(Info, TextHasTheSame) {
  EXPECT_EQ(output("info -i zmm.data", "sed -n '/^samples/,$p'"), R"(samples     3
duration    0.000 s
lost        5 samples

event       instructions:pp
  samples   3, 1 with an exact IP
  rate      period 1009
  fields    ip tid time regs_user regs_intr
  intr      ax r16 ssp zmm31 k1
            collected in 3 samples, with vectors in 2
  user      ax
            collected in 1 sample
  skid      vectors may be from a later moment than the IP)");
}

TEST_F(Info, SaysHowToRecordRegistersWhenThereAreNone) {
  EXPECT_HAS(output("info -i hostile.data"), "perf record --intr-regs");
}

}  // namespace
}  // namespace perfregs::cli
