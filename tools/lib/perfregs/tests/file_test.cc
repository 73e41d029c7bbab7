// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Headers, attrs, side band, compression, directories, and the walk.
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "reading.h"

namespace perfregs::test {
namespace {

using testing::HasSubstr;

class Files : public AnyLayout {};
INSTANTIATE_TEST_SUITE_P(, Files, AnyLayout::all(), AnyLayout::name);

TEST_P(Files, DescribeThemselves) {
  builder.event({.name = "cycles:upp",
                 .period = 4000,
                 .exclude_kernel = true,
                 .freq = true,
                 .precise_ip = 2});
  builder.feature(4, builder.writer().string("6.12.1"));
  builder.feature(11, builder.writer().u32(2).string("perf").string("record"));
  builder.build_id("/bin/a", "\x01\xab").build_id("/bin/b", std::string(20, '\xff'));
  Opened opened(add_samples(builder, 1));

  const Metadata& about = opened->metadata();
  EXPECT_EQ(about.hostname + " " + about.os_release + " " + about.machine,
            "testhost 6.12.1 x86_64");
  EXPECT_EQ(about.command_line, (std::vector<std::string>{"perf", "record"}));
  EXPECT_EQ((Words{about.pipe_mode, about.big_endian, about.compressed}),
            (Words{GetParam().pipe_mode, GetParam().big_endian, GetParam().compressed_type != 0}));
  const Event& event = opened->events()[0];
  EXPECT_EQ(event.name, "cycles:upp");
  EXPECT_EQ((Words{event.period, event.frequency, event.precise_ip, event.exclude_kernel,
                   event.exclude_user}),
            (Words{0, 4000, 2, 1, 0}));
  ASSERT_EQ(opened->build_ids().size(), 2U);
  EXPECT_EQ(opened->build_ids()[0].id, "01ab");
  EXPECT_EQ(opened->build_ids()[1].path, "/bin/b");
  EXPECT_EQ(opened->build_ids()[1].id, std::string(40, 'f'));
}

TEST_P(Files, AttrsOfAnySize) {
  for (const uint32_t size : {64, 72, 96, 104, 136, 176, 184, 1024}) {
    Builder sized(GetParam());
    Opened opened(add_samples(sized.event({.ids = {1}, .size = size}), 3));
    EXPECT_EQ(ips(*opened), sequence(3)) << size;
    EXPECT_EQ(opened->events()[0].attr_size, size);
    EXPECT_EQ(problems(*opened), "");
  }
}

TEST_P(Files, WhatFollowsAShortAttrIsNotPartOfIt) {
  Opened opened(
      builder.event({.ids = Words(8, 1), .size = 136, .sample_type = fields({Field::kRegsIntr})}));
  EXPECT_FALSE(opened->events()[0].intr.simd_abi);
}

TEST_P(Files, SideBandIsSortedByTime) {
  builder.event({})
      .comm(8, 30, "child", true)
      .fork(7, 8, 20)
      .mmap(7, 10, 0x1000, 0x2000, 0x3000, "/bin/app");
  builder.record(4, 0, builder.writer().u32(8).u32(7).u32(9).u32(7).u64(40).u32(8).u32(9).u64(40));
  builder.record(1, 1 << 13, builder.writer().words({0, 1, 2, 3}).name("data").words({0, 50}));
  Opened opened(builder.sample(1, 8, 25));

  const auto band = opened->side_band();
  ASSERT_EQ(band.size(), 4U);
  EXPECT_EQ((Words{band[0].moment, band[1].moment, band[2].moment, band[3].moment}),
            (Words{10, 20, 30, 40}));
  const auto& mapping = std::get<Mmap>(band[0].record);
  EXPECT_EQ((Words{mapping.start, mapping.size, mapping.file_offset}),
            (Words{0x1000, 0x2000, 0x3000}));
  EXPECT_EQ(mapping.path, "/bin/app");
  EXPECT_EQ(std::get<Fork>(band[1].record).pid, 8);
  EXPECT_EQ(std::get<Fork>(band[1].record).parent_pid, 7);
  EXPECT_EQ(std::get<Comm>(band[2].record).name, "child");
  EXPECT_TRUE(std::get<Comm>(band[2].record).exec);
  EXPECT_EQ(std::get<Exit>(band[3].record).tid, 9);
  opened->for_each_sample([](const Sample& sample) { EXPECT_EQ(sample.moment, 25U); });
}

TEST_P(Files, MappingsCarryABuildIdOrAnInode) {
  const auto add = [&](uint16_t misc, const Writer& identity) {
    builder.record(
        10, misc,
        builder.writer().words({0, 1, 2, 3}).bytes(identity.data()).u64(0).name("a").words({0, 5}));
  };
  builder.event({});
  add(1 << 14, Writer().u32(2).bytes("\xbe\xef" + std::string(18, 'x')));
  add(0, builder.writer().u32(8).u32(1).u64(77).u64(3));
  Opened opened(builder);
  EXPECT_EQ(std::get<Mmap>(opened->side_band()[0].record).build_id, "beef");
  const auto& plain = std::get<Mmap>(opened->side_band()[1].record);
  EXPECT_EQ((Words{plain.device_major, plain.device_minor, plain.inode, plain.inode_generation}),
            (Words{8, 1, 77, 3}));
}

TEST_P(Files, WithoutTimesPositionGivesTheOrder) {
  builder.event({.sample_id_all = false}).sample(1, 7, 900).comm(7, 0, "late").sample(2, 7, 100);
  Opened opened(builder);
  Words moments;
  opened->for_each_sample([&](const Sample& sample) { moments.push_back(sample.moment); });
  ASSERT_EQ(moments.size(), 2U);
  EXPECT_LT(moments[0], opened->side_band()[0].moment);
  EXPECT_GT(moments[1], opened->side_band()[0].moment);
}

TEST_P(Files, LossesAreCountedOnce) {
  const auto lost_samples = [&](uint16_t misc, uint64_t count, uint64_t time) {
    builder.record(13, misc, builder.writer().words({count, 0, time}));
  };
  builder.event({}).record(2, 0, builder.writer().words({1, 100, 0, 5}));
  builder.record(5, 0, builder.writer().words({6, 1, 1, 0, 6}));
  lost_samples(0, 7, 9);          // by the hardware
  lost_samples(0, 120, 0);        // perf's summary, which includes the 100
  lost_samples(1 << 15, 500, 0);  // filtered on purpose
  Opened opened(builder);
  EXPECT_EQ(opened->totals().lost_samples, 127U);
  EXPECT_EQ(opened->totals().throttles, 1U);
}

TEST_P(Files, ThreadsSeeEverySampleOnceAndTakeTurnsInOrder) {
  Layout layout = GetParam();
  layout.chunk_bytes = 50'000;
  Opened opened(with_samples(30'000, layout));
  std::vector<Words> of_thread(3);
  Words all;
  int batches = 0;
  opened->for_each_batch(
      3,
      [&](Batch& batch) {
        Words& mine = of_thread[batch.thread()];
        mine.clear();
        while (const Sample* sample = batch.next()) mine.push_back(sample->ip);
        if (batch.thread() == 0) usleep(2000);
      },
      [&](unsigned thread) {
        all.insert(all.end(), of_thread[thread].begin(), of_thread[thread].end());
        ++batches;
      });
  EXPECT_GT(batches, 5);
  EXPECT_TRUE(all == sequence(30'000));
}

TEST_P(Files, AThreadGetsTheSameSamplesHoweverSlowItIs) {
  Opened opened(with_samples(30'000, GetParam()));
  const auto dealt = [&](unsigned slow) {
    std::vector<Words> of_thread(2);
    opened->for_each_batch(2, [&](Batch& batch) {
      while (const Sample* sample = batch.next()) of_thread[batch.thread()].push_back(sample->ip);
      if (batch.thread() == slow) usleep(5000);
    });
    return of_thread;
  };
  EXPECT_TRUE(dealt(0) == dealt(1));
}

TEST(Walk, UsesSeveralThreadsAtOnce) {
  Opened opened(with_samples(10'000));
  std::atomic<int> arrived = 0;
  opened->for_each_batch(2, [&](Batch&) {
    ++arrived;
    for (int wait = 0; wait < 60'000 && arrived < 2; ++wait) usleep(1000);
    EXPECT_GE(arrived, 2);
  });
}

TEST(Walk, PassesOnAnExceptionAndCanBeRepeated) {
  Opened opened(with_samples(30'000));
  const auto fail_early = [](Batch& batch) {
    if (batch.next()->ip == 1) throw std::logic_error("stop");
  };
  EXPECT_THROW(opened->for_each_batch(3, fail_early, [](unsigned) { ADD_FAILURE(); }),
               std::logic_error);
  EXPECT_EQ(ips(*opened).size(), 30'000U);
}

TEST(Zstd, RecordsStraddleChunksOfBothTypes) {
  for (const uint32_t type : {81, 83}) {
    for (const size_t chunk : {1, 5, 31, 32, 33, 1000}) {
      Opened opened(with_samples(40, {.compressed_type = type, .chunk_bytes = chunk}));
      EXPECT_EQ(ips(*opened), sequence(40)) << type << " in chunks of " << chunk;
      EXPECT_EQ(problems(*opened), "");
    }
  }
}

TEST(Zstd, OneRecordUnpacksToMegabytes) {
  Builder builder({.compressed_type = 83, .chunk_bytes = 1 << 30});
  builder.event({});
  for (int i = 0; i < 100; ++i) builder.sample(1, 1, 1, Words(8000));
  Opened opened(builder);
  EXPECT_LT(opened->metadata().bytes, 10'000U);
  EXPECT_EQ(ips(*opened), Words(100, 1));
}

TEST(Records, TraceDataIsSteppedOver) {
  const std::string decoy = with_samples(1).records();
  Builder builder({.pipe_mode = true});
  builder.event({})
      .record(66, 0, Writer().u32(decoy.size()))
      .raw(Writer().bytes(decoy))
      .sample(5, 1, 1);
  builder.record(71, 0, Writer().words({decoy.size(), 0, 0, 0, 0})).raw(Writer().bytes(decoy));
  Opened opened(builder.sample(6, 1, 2));
  EXPECT_EQ(ips(*opened), (Words{5, 6}));
  EXPECT_EQ(opened->totals().aux_bytes, decoy.size());
}

TEST(Records, OfSimpleperfMayExceed64KiB) {
  Builder builder;
  builder.event({}).raw(Writer().u32(0x8001).u16(1).u16(8).bytes(std::string(0x10000, 'k')));
  Opened opened(add_samples(builder, 2));
  EXPECT_EQ(ips(*opened), sequence(2));
  EXPECT_EQ(problems(*opened), "");
}

TEST(Events, AreNamedByTheAttrOrAnUpdate) {
  Builder builder({.pipe_mode = true});
  builder.event({.exclude_kernel = true, .precise_ip = 2}).event({.type = 1, .config = 0});
  builder.event({.type = 4, .config = 0x1c2}).event({.ids = {9}});
  Opened opened(builder.record(78, 0, Writer().words({2, 9}).name("renamed")));
  std::string names;
  for (const Event& event : opened->events()) names += event.name + " ";
  EXPECT_EQ(names, "instructions:upp cpu-clock r1c2 renamed ");
}

TEST(Header, Of32BitBigEndianPerf) {
  const std::string bytes = with_samples(1, {.big_endian = true}).arch("armv7b").build();
  Opened opened(patched(bytes, 72, Writer(true).u32(1 << 3 | 1 << 6).u32(0)));
  EXPECT_EQ(opened->metadata().machine, "armv7b");
}

class Directory : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(path.data()), nullptr);
    write("data", Builder().event({}).feature(24, Writer().u64(1)).comm(7, 0, "app").build());
  }
  void TearDown() override { std::filesystem::remove_all(path); }

  void write(const std::string& name, const std::string& bytes) {
    std::ofstream(path + "/" + name) << bytes;
  }

  std::string path = testing::TempDir() + "perfregs-XXXXXX";
};

TEST_F(Directory, FilesAreReadInNumericalOrder) {
  for (unsigned n = 0; n < 12; ++n) {
    // Each file is a zstd stream of its own.
    Builder part({.compressed_type = n % 2 == 0 ? 0U : 81U});
    write("data." + std::to_string(n), part.sample(n + 1, 7, 100).comm(7, 50 - n, "t").records());
  }
  write("data.12", "");
  write("data.old", "not a part");
  for (const std::string& name : {path, path + "/", path + "/data"}) {
    Recording recording(name);
    EXPECT_EQ(ips(recording), sequence(12));
    EXPECT_EQ(recording.side_band()[1].moment, 39U);
    EXPECT_EQ(problems(recording), "");
  }
}

TEST_F(Directory, MissingAndCutFilesAreNamed) {
  EXPECT_THAT(problems(Recording(path)), HasSubstr("give the whole directory"));
  write("data.0", with_samples(2).records().substr(0, 50));
  write("data.2", Builder().sample(2, 7, 1).records());
  Recording recording(path);
  EXPECT_EQ(ips(recording), sequence(2));
  EXPECT_THAT(problems(recording), HasSubstr("data.1 is missing"));
  EXPECT_EQ(recording.problems().back().file, path + "/data.0");
}

}  // namespace
}  // namespace perfregs::test
