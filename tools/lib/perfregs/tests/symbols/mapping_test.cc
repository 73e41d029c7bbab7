// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Address spaces over time, and finding the right file.
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <fstream>

#include "workshop.h"

namespace perfregs::test {
namespace {

constexpr uint16_t kKernelMode = 1;
constexpr uint64_t kPage = 0x1000;
constexpr std::string_view kBuildId = "\x01\x23\x45\x67\x89\xab\xcd\xef";

// Process kPid has the library "app" at kBase. Its code is its second page.
class Mappings : public Workshop {
 protected:
  Mappings() {
    build("gcc -shared -nostdlib -Wl,--build-id=0x0123456789abcdef", "a.s",
          "product: .skip 16\n.size product, 16\ncopy: .skip 16\n.size copy, 16\n");
    builder_.build_id(app_, kBuildId);
    map(kPid, 2, kBase, app_);
  }

  void map(uint32_t pid, uint64_t time, uint64_t base, const std::string& path) {
    builder_.mmap(pid, time, base + kPage, kPage, kPage, path);
  }

  void sample(uint64_t ip, uint32_t pid, uint64_t time) { builder_.sample(ip, pid, time); }

  fs::path copy_subject(const fs::path& relative) {
    fs::path path = directory_ / relative;
    fs::create_directories(path.parent_path());
    fs::copy_file(app_, path);
    return path;
  }

  // Samples `product` in a file that the recording knows by this path and this id.
  void record(const std::string& path, std::string_view build_id) {
    if (!build_id.empty()) builder_.build_id(path, build_id);
    map(kPid, 3, kBase, path);
    sample(product_, kPid, 1000);
  }

  // The same without a build id, but with the file's inode number plus `inode`.
  void record_inode(const std::string& path, uint64_t inode, uint64_t time) {
    struct stat status {};
    stat(path.c_str(), &status);
    Writer body;
    body.u32(kPid).u32(kPid).words({kBase + kPage, kPage, kPage});
    body.u32(major(status.st_dev)).u32(minor(status.st_dev));
    body.words({status.st_ino + inode, 0}).u32(5).u32(2);
    builder_.record(10, kUserMode, body.name(path).u32(kPid).u32(kPid).u64(time));
    sample(product_, kPid, time);
  }

  const std::string app_ = directory_ / "app";
  const uint64_t product_ = kBase + kPage;
  // Mapped this much lower, the library has `copy` where it had `product`.
  const uint64_t shift_ = 16;
};

TEST_F(Mappings, ASampleSeesTheMappingOfItsTimeWhateverTheOrderOfRecords) {
  for (const uint64_t time : {60, 1, 49, 50, 10, 70}) sample(product_, kPid, time);
  map(kPid, 50, kBase - shift_, app_);
  EXPECT_EQ(names(), (Names{"copy", "", "product", "copy", "product", "copy"}));
}

TEST_F(Mappings, AChildKeepsWhatItsParentHadAtTheFork) {
  builder_.fork(kPid, 200, 10).fork(200, 300, 30);
  map(kPid, 20, kBase - shift_, app_);
  builder_.fork(kPid, 400, 30);
  for (const uint32_t pid : {kPid, 200U, 300U, 400U, 500U}) sample(product_, pid, 40);
  EXPECT_EQ(names(), (Names{"copy", "product", "product", "copy", ""}));
}

TEST_F(Mappings, ExecAndAReusedPidForgetTheOldMappings) {
  builder_.fork(kPid, 200, 10).comm(200, 20, "renamed").comm(200, 30, "other", true);
  map(200, 40, kBase - shift_, app_);
  builder_.fork(kPid, 200, 50);
  for (const uint64_t time : {25, 35, 45, 55}) sample(product_, 200, time);
  EXPECT_EQ(names(), (Names{"product", "", "copy", "product"}));
}

TEST_F(Mappings, ABinaryThatIsGoneComesFromTheCache) {
  record("/nowhere/lib.so", kBuildId);
  EXPECT_EQ(names(), (Names{"", "missing"}));
  copy_subject("cache/.build-id/01/23456789abcdef/elf");
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Mappings, ABinaryThatIsGoneComesFromSymfs) {
  record("/nowhere/lib.so", kBuildId);
  options_.symfs = directory_;
  copy_subject("nowhere/lib.so");
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Mappings, AnotherBuildIsRefused) {
  record(copy_subject("lib.so"), "\x01\x23\x45\x67\x89\xab\xcd\xee");
  EXPECT_EQ(names(), (Names{"", "changed"}));
}

TEST_F(Mappings, AnIdThatAnOldPerfPaddedStillMatches) {
  record(copy_subject("lib.so"), std::string(kBuildId) + std::string(12, '\0'));
  EXPECT_EQ(names(), Names{"product"});
}

TEST_F(Mappings, WithoutABuildIdTheInodeDecides) {
  const std::string path = copy_subject("lib.so");
  record_inode(path, 1, 10);
  record_inode(path, 0, 20);
  EXPECT_EQ(names(), (Names{"", "product", "changed"}));
}

TEST_F(Mappings, TheBuildIdTableDoesNotSpeakForAFileThatWasReplacedDuringTheRecording) {
  const std::string path = copy_subject("lib.so");
  builder_.build_id(path, kBuildId);
  record_inode(path, 1, 10);
  record_inode(path, 0, 20);
  EXPECT_EQ(names(), (Names{"", "product", "changed"}));
}

TEST_F(Mappings, WithoutIdOrInodeAFileMustAtLeastFit) {
  record(copy_subject("lib.so"), "");
  EXPECT_EQ(names(), (Names{"product", "unverified"}));
  fs::copy_file("/bin/sh", directory_ / "lib.so", fs::copy_options::overwrite_existing);
  EXPECT_EQ(names(), (Names{"", "changed"}));
}

TEST_F(Mappings, WhatIsNoWholeElfFileIsMissing) {
  const fs::path path = directory_ / "lib.so";
  record(path, kBuildId);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(names(), (Names{"", "missing"}));
  fs::remove(path);
  fs::resize_file(copy_subject("lib.so"), 30);
  EXPECT_EQ(names(), (Names{"", "missing"}));
}

TEST_F(Mappings, AJitNamesItsCodeInAPerfMap) {
  options_.symfs = directory_;
  fs::create_directory(directory_ / "tmp");
  std::ofstream(directory_ / "tmp/perf-100.map") << "0x5000 20 Lambda::run hot\nnonsense\n5040 8 g";
  builder_.mmap(kPid, 3, 0x5000, 0x1000, 0x5000, "//anon");
  for (const uint64_t ip : {0x501f, 0x5020, 0x5040}) sample(ip, kPid, 10);
  EXPECT_EQ(names(), (Names{"Lambda::run hot", "", "g"}));
}

TEST_F(Mappings, KallsymsOfAnotherBootIsRelocated) {
  options_.kallsyms = directory_ / "kallsyms";
  std::ofstream(options_.kallsyms) << "ffffffff81000000 T _text\nffffffff81000100 t __do_read\n"
                                      "ffffffff81000100 T do_read\nffffffff81000200 T do_write\n";
  constexpr uint64_t kText = 0xffffffff9a000000;
  Writer body;
  body.u32(-1).u32(0).words({kText, 0x1000, kText}).name("[kernel.kallsyms]_text");
  builder_.record(1, kKernelMode, body.u32(0).u32(0).u64(0));
  for (const uint64_t offset : {0x1ff, 0x200})
    builder_.sample(kText + offset, kPid, 10, {}, kKernelMode);
  EXPECT_EQ(names(), (Names{"do_read", "do_write"}));
}

}  // namespace
}  // namespace perfregs::test
