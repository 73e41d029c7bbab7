// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Cut, corrupt and oversized input.
#include "reading.h"

namespace perfregs::test {
namespace {

using testing::HasSubstr;

// Where things are in a file of with_samples().
constexpr size_t kAttrEntrySizeAt = 16;
constexpr size_t kAttrsSizeAt = 32;
constexpr size_t kDataSizeAt = 48;
constexpr size_t kAttrAt = 104;
constexpr size_t kDataAt = 296;
constexpr size_t kSampleBytes = 32;

constexpr size_t sample_at(size_t n) { return kDataAt + n * kSampleBytes; }

TEST(Cut, FileYieldsItsWholeSamplesWhereverItEnds) {
  const std::string whole = with_samples(10).build();
  for (size_t size = 0; size < whole.size(); ++size) {
    SCOPED_TRACE(size);
    if (size < kDataAt) {
      EXPECT_NE(refusal(whole.substr(0, size)), "");
      continue;
    }
    Opened opened(whole.substr(0, size));
    const size_t samples = std::min<size_t>(10, (size - kDataAt) / kSampleBytes);
    EXPECT_EQ(ips(*opened), sequence(samples));
    EXPECT_TRUE(opened->damaged());
    ASSERT_EQ(opened->problems().size(), 1U);
    EXPECT_EQ(opened->problems()[0].offset, samples < 10 ? sample_at(samples) : size);
    EXPECT_THAT(problems(*opened), HasSubstr("is cut"));
  }
}

TEST(Cut, CompressedPipeIsDamagedUnlessItEndsBetweenRecords) {
  const Builder builder =
      with_samples(10, {.pipe_mode = true, .compressed_type = 83, .chunk_bytes = 50});
  const std::string whole = builder.build();
  size_t most = 0;
  for (size_t size = whole.size() - builder.records().size() + 1; size < whole.size() - 8; ++size) {
    Opened opened(whole.substr(0, size));
    const Words seen = ips(*opened);
    EXPECT_EQ(seen, sequence(std::max(most, seen.size()))) << size;
    EXPECT_TRUE(opened->damaged()) << size;  // no chunk but the last ends with a sample
    most = seen.size();
  }
  EXPECT_EQ(most, 9U);
}

TEST(Killed, RecordingIsRecovered) {
  for (const size_t extra : {0, 13}) {
    const std::string bytes = with_samples(10).build().substr(0, sample_at(6) + extra);
    Opened opened(patched(bytes, kDataSizeAt, Writer().u64(0)));
    EXPECT_EQ(ips(*opened), sequence(6));
    EXPECT_TRUE(opened->damaged());
    EXPECT_THAT(problems(*opened), HasSubstr("perf did not finish"));
  }
}

TEST(Killed, IsNotAFinishedRecordingWithoutRecords) {
  Opened opened(with_samples(0));
  EXPECT_EQ(problems(*opened), "");
  EXPECT_EQ(opened->metadata().hostname, "testhost");
}

TEST(Corrupt, RecordCostsOnlyItself) {
  const std::vector<std::pair<Writer, std::string>> headers = {
      {Writer().u32(9).u16(0).u16(0), "a record cannot be 0 bytes long"},
      {Writer().u32(9).u16(0).u16(0xfff8), "the data is cut 256 bytes into a record of 65528"},
      {Writer().u32(0xdeadbeef), "this is no record: its type would be 3735928559"}};
  for (const auto& [header, cause] : headers) {
    Opened opened(patched(with_samples(10).build(), sample_at(2), header));
    EXPECT_EQ(ips(*opened), (Words{1, 2, 4, 5, 6, 7, 8, 9, 10}));
    EXPECT_TRUE(opened->damaged());
    EXPECT_EQ(problems(*opened), "offset 360: " + cause + "; reading resumed at offset 392\n");
  }
}

TEST(Corrupt, ZstdStreamKeepsWhatCameBefore) {
  Builder builder({.pipe_mode = true});
  builder.event({}).raw(Writer().bytes(with_samples(4, {.compressed_type = 81}).records()));
  const size_t offset = builder.build().size();
  Opened opened(builder.record(81, 0, Writer().bytes(std::string(16, '\xff'))));
  EXPECT_EQ(ips(*opened), sequence(4));
  EXPECT_TRUE(opened->damaged());
  EXPECT_THAT(problems(*opened),
              HasSubstr("offset " + std::to_string(offset) + ": zstd cannot unpack"));
}

TEST(Corrupt, CompressedRecordsDoNotNest) {
  Opened opened(with_samples(1, {.compressed_type = 81}).record(81, 0, Writer().u64(0)));
  EXPECT_EQ(ips(*opened), sequence(1));
  EXPECT_THAT(problems(*opened), HasSubstr("type 81 cannot be compressed"));
}

TEST(Corrupt, SideBandRecordIsSkipped) {
  Builder builder;
  Opened opened(add_samples(builder.event({}).record(10, 0, Writer().u64(1)), 2));
  EXPECT_EQ(ips(*opened), sequence(2));
  EXPECT_THAT(problems(*opened), HasSubstr("offset 296: bad record of type 10"));
}

TEST(Corrupt, SampleOfNoEventIsSkipped) {
  const uint64_t type = fields({Field::kIdentifier, Field::kIp});
  Builder builder;
  builder.event({.ids = {1}, .sample_type = type}).event({.ids = {2}, .sample_type = type});
  Opened opened(builder.sample(Writer().words({3, 10})).sample(Writer().words({2, 20})));
  EXPECT_EQ(ips(*opened), Words{20});
  EXPECT_THAT(problems(*opened), HasSubstr("its id is not that of any event"));
}

TEST(Corrupt, ManySamplesGiveTheFirstFewProblems) {
  Builder builder;
  Opened opened(add_samples(builder.event({.sample_type = 0xf}), 10'000));
  opened->for_each_batch(3, [](Batch& batch) { EXPECT_EQ(batch.next(), nullptr); });
  ASSERT_EQ(opened->problems().size(), 16U);
  EXPECT_EQ(opened->problems().back().offset, sample_at(15));
  EXPECT_THAT(problems(*opened), HasSubstr("(and 9984 more problems)"));
}

TEST(Unknown, RecordsAreCountedAndNeverAnEmptySuccess) {
  Builder builder;
  builder.event({}).record(99, 0, Writer().u64(1)).record(99, 0, Writer());
  EXPECT_TRUE(Opened(builder)->damaged());
  Opened opened(add_samples(builder, 1));
  EXPECT_EQ(ips(*opened), sequence(1));
  EXPECT_FALSE(opened->damaged());
  EXPECT_EQ(problems(*opened), "offset 296: skipped 2 record(s) of unknown type 99\n");
}

TEST(Unknown, SampleFieldsAreMentioned) {
  Opened opened(
      Builder().event({.sample_type = Attr().sample_type | 1 << 30}).sample(1, 1, 1, {5}));
  EXPECT_EQ(ips(*opened), sequence(1));
  EXPECT_THAT(problems(*opened), HasSubstr("unknown sample fields (0x40000000)"));
}

TEST(OptionalSection, BadOneCostsOnlyItself) {
  for (const bool pipe_mode : {false, true}) {
    for (const unsigned feature : {2, 4, 5, 8, 11, 12}) {
      SCOPED_TRACE(feature);
      Opened opened(with_samples(3, {pipe_mode}).feature(feature, Writer().words({0xfffffff0, 0})));
      EXPECT_EQ(ips(*opened), sequence(3));
      EXPECT_FALSE(opened->damaged());
      EXPECT_EQ(opened->metadata().machine, "x86_64");
      EXPECT_THAT(problems(*opened), HasSubstr("skipped a bad"));
    }
  }
}

TEST(OptionalSection, OutsideTheFileCostsOnlyItself) {
  Opened opened(patched(with_samples(3).build(), sample_at(3), Writer().words({~0ULL - 4, 16})));
  EXPECT_FALSE(opened->damaged());
  EXPECT_EQ(opened->metadata().machine, "x86_64");
  EXPECT_THAT(problems(*opened), HasSubstr("skipped a bad host name section"));
}

TEST(Refusal, NamesTheCause) {
  const std::string good = with_samples(1).build();
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal("#!/bin/sh\necho hello\n"), HasSubstr("not a perf.data file"));
  EXPECT_THAT(refusal("PERFFILE" + good.substr(8)), HasSubstr("obsolete version 1"));
  EXPECT_THAT(refusal(good.substr(0, 50)),
              HasSubstr("offset 50: the file is cut inside its header"));
  EXPECT_THAT(refusal(Builder({.pipe_mode = true}).build()),
              HasSubstr("without describing an event"));
  EXPECT_THAT(refusal(patched(good, kAttrEntrySizeAt, Writer().u64(0))),
              HasSubstr("cannot be 0 bytes"));
  EXPECT_THAT(refusal(patched(good, kAttrAt + 4, Writer().u32(500))),
              HasSubstr("cannot be 500 bytes"));
}

TEST(Limits, HugeSizesAllocateNothing) {
  const std::string good = with_samples(2).build();
  EXPECT_THAT(refusal(patched(good, kAttrsSizeAt, Writer().u64(1ULL << 60))),
              HasSubstr("past the end"));
  EXPECT_THAT(refusal(patched(good, kDataAt - 8, Writer().u64(1ULL << 60))),
              HasSubstr("past the end"));
  Opened opened(patched(good, kDataSizeAt, Writer().u64(~0ULL)));
  EXPECT_EQ(ips(*opened), sequence(2));
  EXPECT_TRUE(opened->damaged());
}

TEST(Limits, AreNamedWhenPassed) {
  const Attr wide = {
      .sample_type = fields({Field::kRegsIntr}), .simd_enabled = 1, .vector_qwords = 33};
  EXPECT_THAT(refusal(Builder().event(wide).build()), HasSubstr("past the limit of 32"));

  Builder many;
  for (int i = 0; i <= 16384; ++i) many.event({.size = 64});
  EXPECT_THAT(refusal(many.build()), HasSubstr("more events than the limit of 16384"));

  std::string forks = Builder().fork(1, 2, 3).records();
  for (int doubling = 0; doubling < 20; ++doubling) forks += forks;
  Builder bomb({.compressed_type = 81, .chunk_bytes = forks.size()});
  EXPECT_THAT(refusal(bomb.event({}).raw(Writer().bytes(forks)).build()),
              HasSubstr("fork and exit records than the limit"));

  // A zstd frame that asks for a window of 1 GiB.
  Opened opened(with_samples(1).record(81, 0, Writer().u32(0xfd2fb528).u16(0xa000).u64(0)));
  EXPECT_THAT(problems(*opened), HasSubstr("too much memory"));
}

}  // namespace
}  // namespace perfregs::test
