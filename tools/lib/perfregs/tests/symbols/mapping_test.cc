// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Address spaces over time, and finding the right file.
#include "perfregs/symbols.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>
#include <fstream>

#include "scene.h"

namespace perfregs::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr uint16_t kKernelMode = 1;

class Symbols : public testing::Test {
 protected:
  Symbols() {
    fs::remove_all(directory_);
    fs::create_directories(directory_);
    options_.build_id_cache = directory_ / "cache";
  }
  ~Symbols() override { fs::remove_all(directory_); }

  void sample(uint64_t ip, uint32_t pid, uint64_t time) {
    scene_.sample_at(ip, {}, 1, kUserMode, pid, time);
  }

  // Of each sample, and then of each problem its kind.
  Names names() {
    Recording recording = scene_.open();
    const Symbolizer symbolizer(recording, options_);
    Resolver resolver(symbolizer);
    Names result;
    recording.for_each_sample(
        [&](const Sample& s) { result.emplace_back(resolver.resolve(s).name); });
    for (const BinaryProblem& problem : symbolizer.problems()) {
      result.emplace_back(
          std::array{"missing", "changed", "unverified"}[static_cast<int>(problem.kind)]);
    }
    return result;
  }

  fs::path copy_subject(const fs::path& relative) {
    fs::path path = directory_ / relative;
    fs::create_directories(path.parent_path());
    fs::copy_file(Subject::get().path, path);
    return path;
  }

  // Samples `product` in a file that the recording knows by this path and this id.
  void record(const std::string& path, const std::string& build_id) {
    if (!build_id.empty()) scene_.builder().build_id(path, build_id);
    scene_.map(kPid, 3, kBase, path);
    scene_.sample("product", {});
  }

  // The same without a build id, but with an inode.
  void record_inode(const std::string& path, uint64_t inode, uint64_t time) {
    struct stat status {};
    stat(path.c_str(), &status);
    const Subject& subject = Subject::get();
    Writer body;
    body.u32(kPid).u32(kPid).words(
        {kBase + subject.code_offset, subject.code_size, subject.code_offset});
    body.u32(major(status.st_dev))
        .u32(minor(status.st_dev))
        .words({status.st_ino + inode, 0})
        .u32(5)
        .u32(2);
    scene_.builder().record(10, kUserMode, body.name(path).u32(kPid).u32(kPid).u64(time));
    sample(product_, kPid, time);
  }

  const fs::path directory_ = fs::absolute("symbols-test");
  const uint64_t product_ = kBase + Subject::offset_of("product");
  // Mapped this much lower, the subject has `copy` where it had `product`.
  const uint64_t shift_ = Subject::offset_of("copy") - Subject::offset_of("product");
  Scene scene_{Attr()};
  SymbolOptions options_;
};

TEST_F(Symbols, ASampleSeesTheMappingOfItsTimeWhateverTheOrderOfRecords) {
  for (const uint64_t time : {60, 1, 49, 50, 10, 70}) sample(product_, kPid, time);
  scene_.map(kPid, 50, kBase - shift_, Subject::get().path);
  EXPECT_EQ(names(), (Names{"copy", "", "product", "copy", "product", "copy"}));
}

TEST_F(Symbols, AChildKeepsWhatItsParentHadAtTheFork) {
  scene_.builder().fork(kPid, 200, 10).fork(200, 300, 30);
  scene_.map(kPid, 20, kBase - shift_, Subject::get().path);
  scene_.builder().fork(kPid, 400, 30);
  for (const uint32_t pid : {kPid, 200U, 300U, 400U, 500U}) sample(product_, pid, 40);
  EXPECT_EQ(names(), (Names{"copy", "product", "product", "copy", ""}));
}

TEST_F(Symbols, ExecAndAReusedPidForgetTheOldMappings) {
  scene_.builder().fork(kPid, 200, 10).comm(200, 20, "renamed").comm(200, 30, "other", true);
  scene_.map(200, 40, kBase - shift_, Subject::get().path);
  scene_.builder().fork(kPid, 200, 50);
  for (const uint64_t time : {25, 35, 45, 55}) sample(product_, 200, time);
  EXPECT_EQ(names(), (Names{"product", "", "copy", "product"}));
}

TEST_F(Symbols, ABinaryThatIsGoneComesFromTheCache) {
  record("/nowhere/lib.so", Subject::get().build_id);
  EXPECT_EQ(names(), (Names{"", "missing"}));
  copy_subject("cache/.build-id/01/23456789abcdef/elf");
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Symbols, ABinaryThatIsGoneComesFromSymfs) {
  record("/nowhere/lib.so", Subject::get().build_id);
  options_.symfs = directory_;
  copy_subject("nowhere/lib.so");
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Symbols, AnotherBuildIsRefused) {
  record(copy_subject("lib.so"), "\x01\x23\x45\x67\x89\xab\xcd\xee");
  EXPECT_EQ(names(), (Names{"", "changed"}));
}

TEST_F(Symbols, AnIdThatAnOldPerfPaddedStillMatches) {
  record(copy_subject("lib.so"), Subject::get().build_id + std::string(12, '\0'));
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Symbols, WithoutABuildIdTheInodeDecides) {
  const std::string path = copy_subject("lib.so");
  record_inode(path, 1, 10);
  record_inode(path, 0, 20);
  EXPECT_EQ(names(), (Names{"", "product", "changed"}));
}

TEST_F(Symbols, TheBuildIdTableDoesNotSpeakForAFileThatWasReplacedDuringTheRecording) {
  const std::string path = copy_subject("lib.so");
  scene_.builder().build_id(path, Subject::get().build_id);
  record_inode(path, 1, 10);
  record_inode(path, 0, 20);
  EXPECT_EQ(names(), (Names{"", "product", "changed"}));
}

TEST_F(Symbols, WithoutIdOrInodeAFileMustAtLeastFit) {
  record(copy_subject("lib.so"), "");
  EXPECT_EQ(names(), (Names{"product", "unverified"}));
  fs::copy_file("/bin/sh", directory_ / "lib.so", fs::copy_options::overwrite_existing);
  EXPECT_EQ(names(), (Names{"", "changed"}));
}

TEST_F(Symbols, WhatIsNoWholeElfFileIsMissing) {
  const fs::path path = directory_ / "lib.so";
  record(path, Subject::get().build_id);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(names(), (Names{"", "missing"}));
  fs::remove(path);
  fs::resize_file(copy_subject("lib.so"), 30);
  EXPECT_EQ(names(), (Names{"", "missing"}));
}

TEST_F(Symbols, AJitNamesItsCodeInAPerfMap) {
  options_.symfs = directory_;
  fs::create_directory(directory_ / "tmp");
  std::ofstream(directory_ / "tmp/perf-100.map") << "0x5000 20 Lambda::run hot\nnonsense\n5040 8 g";
  scene_.builder().mmap(kPid, 3, 0x5000, 0x1000, 0x5000, "//anon");
  for (const uint64_t ip : {0x501f, 0x5020, 0x5040}) sample(ip, kPid, 10);
  EXPECT_EQ(names(), (Names{"Lambda::run hot", "", "g"}));
}

TEST_F(Symbols, KallsymsOfAnotherBootIsRelocated) {
  options_.kallsyms = directory_ / "kallsyms";
  std::ofstream(options_.kallsyms) << "ffffffff81000000 T _text\nffffffff81000100 t __do_read\n"
                                      "ffffffff81000100 T do_read\nffffffff81000200 T do_write\n";
  constexpr uint64_t kText = 0xffffffff9a000000;
  Writer body;
  body.u32(-1).u32(0).words({kText, 0x1000, kText}).name("[kernel.kallsyms]_text");
  scene_.builder().record(1, kKernelMode, body.u32(0).u32(0).u64(0));
  for (const uint64_t offset : {0x1ff, 0x200}) scene_.sample_at(kText + offset, {}, 1, kKernelMode);
  EXPECT_EQ(names(), (Names{"do_read", "do_write"}));
}

}  // namespace
}  // namespace perfregs::test
