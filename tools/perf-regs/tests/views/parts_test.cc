// SPDX-License-Identifier: GPL-2.0
// The small parts of report: names, times, source files and the lanes of a listing.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "annotate/listing_text.h"
#include "command.h"
#include "report/kinds.h"
#include "report/short_names.h"
#include "report/source_files.h"
#include "report/time_ranges.h"
#include "scratch.h"

namespace perfregs::cli {
namespace {

TEST(ShortNames, OnlyLongTemplateArgumentsGo) {
  const std::string list = "<Eigen::Matrix<float, -1, -1>, long>";
  EXPECT_EQ(shortened("gebp" + list + "::run<float, 4> computes"),
            "gebp<...>::run<float, 4> computes");
  EXPECT_EQ(shortened("f" + list + "::operator()" + list), "f<...>::operator()<...>");
  EXPECT_EQ(shortened("std::operator<< " + list), "std::operator<< <...>");
  EXPECT_EQ(shortened("less" + list + "::operator<"), "less<...>::operator<");
  EXPECT_EQ(shortened("f<((1)>(2)), &X::operator>, a_long_name>::g"), "f<...>::g");
  for (const char* kept :
       {"<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", "f<never closed, and long enough",
        "call 0x10 <a_function_with_a_rather_long_name>", "py::<lambda>", ""}) {
    EXPECT_EQ(shortened(kept), kept);
  }
}

TEST(ShortNames, ClonesAreNamedAfterTheirFunction) {
  for (const char* clone :
       {"f", "f.constprop.0", "f.isra.0.cold", "f.part.12", "f.lto_priv.0", "f.3", "f.llvm.8812",
        "f [clone .isra.0]", "f._omp_fn.1", "f.arch_haswell"}) {
    EXPECT_EQ(without_clone_suffix(clone), "f");
  }
  EXPECT_EQ(without_clone_suffix("main.partition"), "main.partition");
  EXPECT_EQ(without_clone_suffix("java.lang.Math.sqrt"), "java.lang.Math.sqrt");
}

TEST(Kinds, AreNamedInAnyLetterCase) {
  EXPECT_THAT(kinds_named({"NaN-Origin", " DENORMALS"}),
              testing::ElementsAre(Finding::Kind::kDenormals, Finding::Kind::kNanOrigin));
  EXPECT_EQ(kinds_named({"Any"}).size(), 12U);
  EXPECT_EQ(kind_name(Finding::Kind::kNarrowVectors), "narrow_vectors");
  EXPECT_THROW(kinds_named({"denormal"}), UsageError);
}

// Of a recording that runs from time 1,000 to time 2,000.
std::string ranges(std::string_view text) {
  std::string all;
  for (const TimeRange& range : parse_time_ranges(text, [] { return TimeRange{1000, 2000}; })) {
    all += std::to_string(range.first) + "-" +
           (range.last == UINT64_MAX ? "end" : std::to_string(range.last)) + " ";
  }
  return all;
}

TEST(TimeRanges, InSeconds) {
  EXPECT_EQ(ranges(""), "");
  EXPECT_EQ(ranges("1234.567,1234.789 1235,"), "1234567000000-1234789000000 1235000000000-end ");
  EXPECT_EQ(ranges(",.000000001"), "0-1 ");
  EXPECT_EQ(ranges(" 1, 2  3.,4 "), "1000000000-2000000000 3000000000-4000000000 ");
  EXPECT_EQ(ranges("5, 1,2"), "5000000000-end 1000000000-2000000000 ");
  EXPECT_EQ(ranges("5,0"), "5000000000-end ");
}

TEST(TimeRanges, InPercent) {
  EXPECT_EQ(ranges("10%/2"), "1100-1199 ");
  EXPECT_EQ(ranges("10%/1,10%/10"), "1000-1099 1900-2000 ");
  EXPECT_EQ(ranges("0%-10%,30%-42.5%"), "1000-1099 1300-1424 ");
  EXPECT_EQ(ranges("50%"), "1000-1499 ");
  EXPECT_EQ(ranges("100%"), "1000-2000 ");
}

TEST(TimeRanges, MistakesAreRefused) {
  for (const char* text :
       {"5", "2,1", "1,2,3", "a,b", "-1,2", "1.0000000001,2", "99999999999999,", "10%/0", "10%/11",
        "0%/1", "101%", "20%-10%", "10%-20", "nan%", "10%/x", "10%,,20%"}) {
    EXPECT_THROW(ranges(text), UsageError) << text;
  }
}

using SourceText = InScratch;

TEST_F(SourceText, IsReadByLine) {
  save("a.c", "one\r\n\ttwo\n\n" + std::string(1000, 'x'));
  SourceFiles files("", "");
  EXPECT_EQ(files.line("a.c", 1), "one");
  EXPECT_EQ(files.line("a.c", 2), "        two");
  EXPECT_EQ(files.line("a.c", 3), "");
  EXPECT_EQ(files.line("a.c", 4), std::string(SourceFiles::kMaxLineBytes, 'x') + "...");
  EXPECT_EQ(files.line("a.c", 0), std::nullopt);
  EXPECT_EQ(files.line("a.c", 5), std::nullopt);
  EXPECT_TRUE(files.is_newer_than("a.c", 1));
  EXPECT_FALSE(files.is_newer_than("a.c", INT64_MAX));
  EXPECT_FALSE(files.is_newer_than("a.c", 0));
}

TEST_F(SourceText, ComesOnlyFromRegularTextFilesOfABoundedSize) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  save("binary", std::string("text\n\0", 6));
  save("huge", std::string(SourceFiles::kMaxFileBytes + 1, '\n'));
  SourceFiles files("", "");
  for (const char* path : {"pipe", "binary", "huge", ".", "absent", "/dev/zero", "/proc/version"}) {
    EXPECT_EQ(files.line(path, 1), std::nullopt) << path;
  }
}

TEST_F(SourceText, StaysWithinTheDirectoriesThatWereGiven) {
  save("root/src/a.c", "under the root");
  save("checkout/lib/a.c", "in the checkout");
  save("outside.c", "outside");
  SourceFiles rooted("root", "");
  EXPECT_EQ(rooted.line("/src/a.c", 1), "under the root");
  EXPECT_EQ(rooted.line("../outside.c", 1), std::nullopt);
  EXPECT_EQ(rooted.line(std::filesystem::absolute("outside.c"), 1), std::nullopt);
  EXPECT_EQ(SourceFiles("", "checkout").line("/build/app-1.0/lib/a.c", 1), "in the checkout");
}

TEST(LaneMap, HasALetterForEachLane) {
  InstructionReport at;
  at.heat = {{.active = 100, .valued = 100},
             {.active = 100, .valued = 100, .denormal = 60},
             {.active = 100, .valued = 100, .zero = 5},
             {.active = 100, .valued = 100, .zero = 90, .nan = 2},
             {.active = 100, .valued = 100, .nan = 100},
             {.active = 100, .valued = 100, .infinite = 1},
             {.active = 10, .valued = 10, .denormal = 10},
             {.active = 100}};
  EXPECT_EQ(lane_map(at), "");
  at.mask.samples = 100;
  EXPECT_EQ(lane_map(at), ".DzZNiM?");
  at.operands.emplace_back().type.kind = ElementType::Kind::kFloat;
  EXPECT_EQ(lane_map(at), "?DzZNiM?");
}

}  // namespace
}  // namespace perfregs::cli
