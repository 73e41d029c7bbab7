// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Address spaces over time, and finding the right file.
#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <fstream>
#include <random>

#include "symbols/read_file.h"
#include "symbols/vdso.h"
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
    struct stat status{};
    stat(path.c_str(), &status);
    status.st_ino += inode;
    record_file(path, status, kPid, time);
  }

  void record_file(const std::string& path, const struct stat& status, uint32_t pid,
                   uint64_t time) {
    Writer body;
    body.u32(pid).u32(pid).words({kBase + kPage, kPage, kPage});
    body.u32(major(status.st_dev)).u32(minor(status.st_dev));
    body.words({status.st_ino, 0}).u32(5).u32(2);
    builder_.record(10, kUserMode, body.name(path).u32(pid).u32(pid).u64(time));
    sample(product_, pid, time);
  }

  // Samples `product` in a file that this process holds open, and that the recording knows by
  // `path`.
  void record_own(int fd, const std::string& path, uint64_t time) {
    struct stat status{};
    fstat(fd, &status);
    record_file(path, status, getpid(), time);
  }

  // Gives the anonymous page at 0x5000 this perf map.
  fs::path write_perf_map(const std::string& text) {
    options_.symfs = directory_;
    write("tmp/perf-100.map", text);
    builder_.mmap(kPid, 3, 0x5000, 0x1000, 0x5000, "//anon");
    return "tmp/perf-100.map";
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
  write_perf_map("0x5000 20 Lambda::run hot\r\nnonsense\n5040 8 g");
  for (const uint64_t ip : {0x501f, 0x5020, 0x5040}) sample(ip, kPid, 10);
  EXPECT_EQ(names(), (Names{"Lambda::run hot", "", "g"}));
}

TEST_F(Mappings, ALaterLineOfAPerfMapReplacesThoseThatItOverlaps) {
  write_perf_map(
      "5040 40 freed\n5000 100 current\n5200 10 old\n5200 10 new\n5300 40 cut\n5320 8 small\n");
  for (const uint64_t ip : {0x5050, 0x5200, 0x5300, 0x5320}) sample(ip, kPid, 10);
  EXPECT_EQ(names(), (Names{"current", "new", "", "small"}));
}

TEST_F(Mappings, AHugeHoleInAPerfMapCostsAWarning) {
  const fs::path path = write_perf_map("5000 10 before\n");
  fs::resize_file(path, uint64_t{6} << 30);
  std::ofstream(path, std::ios::app) << "5010 10 after\n";
  for (const uint64_t ip : {0x5000, 0x5010}) sample(ip, kPid, 10);
  EXPECT_EQ(names(), (Names{"before", "after"}));
  EXPECT_THAT(warnings_, testing::ElementsAre(testing::HasSubstr("holes")));
}

TEST_F(Mappings, EachProcessOfARandomFamilyHasWhatItsAncestorsHandedDown) {
  constexpr uint32_t kFirstPid = 1000;
  constexpr uint64_t kPlaces = 40;
  std::mt19937 random(1);
  std::vector<Names> expected = {Names(kPlaces)};  // by process and place
  Names all;
  for (uint64_t time = 10; time < 3000; ++time) {
    // Always a young process, so that chains get long.
    const uint32_t process = expected.size() - 1 - random() % std::min<size_t>(expected.size(), 4);
    const uint64_t place = random() % kPlaces;
    const uint64_t base = kBase + place * 0x10000;
    if (const unsigned action = random() % 8; action < 2) {
      builder_.fork(kFirstPid + process, kFirstPid + expected.size(), time);
      expected.push_back(Names(expected[process]));
    } else if (action < 4) {
      map(kFirstPid + process, time, action == 2 ? base : base - shift_, app_);
      expected[process][place] = action == 2 ? "product" : "copy";
    } else {
      sample(base + kPage, kFirstPid + process, time);
      all.push_back(expected[process][place]);
    }
  }
  EXPECT_EQ(names(), all);
}

TEST_F(Mappings, OfTwoContainersWithOnePathOnlyTheOneWithTheInodeGetsTheFile) {
  const std::string path = copy_subject("lib.so");
  builder_.build_id(path, kBuildId);
  struct stat status{};
  stat(path.c_str(), &status);
  struct stat other_inode = status;
  struct stat other_device = status;
  ++other_inode.st_ino;
  ++other_device.st_dev;
  record_file(path, status, 200, 10);
  record_file(path, other_inode, 300, 20);
  record_file(path, other_device, 400, 30);
  EXPECT_EQ(names(), (Names{"product", "", "", "changed"}));
}

TEST_F(Mappings, AProgramThatWasRebuiltAfterItsOnlyRunIsRefused) {
  const std::string path = copy_subject("lib.so");
  builder_.build_id(path, kBuildId);
  record_inode(path, 1, 10);
  builder_.feature(3, Writer().string(run("printf %s $(uname -n)")));
  EXPECT_EQ(names(/*on_disk=*/true), (Names{"", "changed"}));
  // On the machine of a colleague, the same build has an inode of its own.
  builder_.feature(3, Writer().string("elsewhere"));
  EXPECT_EQ(names(/*on_disk=*/true), Names{"product"});
}

TEST_F(Mappings, APathIsTriedOnBothSidesOfTheUsrMerge) {
  options_.symfs = directory_;
  copy_subject("usr/lib/new.so");
  copy_subject("lib64/old.so");
  record("/lib/new.so", kBuildId);
  builder_.build_id("/usr/lib64/old.so", kBuildId);
  map(200, 3, kBase, "/usr/lib64/old.so");
  sample(product_, 200, 10);
  EXPECT_EQ(names(), (Names{"product", "product"}));
}

TEST_F(Mappings, DeletedAndMemfdFilesAreReadWhileTheirProcessLives) {
  const std::string path = copy_subject("lib.so");
  const int deleted = open(path.c_str(), O_RDONLY);
  fs::remove(path);
  const int memory = memfd_create("plugin", 0);
  write(fmt::format("/proc/self/fd/{}", memory), read_file(app_));
  record_own(deleted, path + " (deleted)", 10);
  record_own(memory, "/memfd:plugin (deleted)", 20);
  EXPECT_EQ(names(), (Names{"product", "product"}));
  close(deleted);
  close(memory);
  EXPECT_EQ(names(), (Names{"", "", "missing"}));
}

TEST_F(Mappings, AContainersFileIsReadThroughItsProcess) {
  // In a mount namespace, another build covers the directory. The shell reports its pid, and waits.
  copy_subject("mount/lib.so");
  write("b.s", "inside: .skip 16\n.size inside, 16\n");
  run("mkdir image && gcc -shared -nostdlib -o image/lib.so b.s && mkfifo ready && unshare -rm "
      "true");
  FILE* container =
      popen("unshare -rm sh -c 'mount --bind image mount; echo $$ >ready; read _'", "w");
  const uint32_t pid = std::stoul(run("cat ready"));
  struct stat status{};
  stat("image/lib.so", &status);
  builder_.build_id((directory_ / "mount/lib.so").string(), kBuildId);
  record_file(directory_ / "mount/lib.so", status, pid, 10);
  EXPECT_EQ(names(), Names{"inside"});
  pclose(container);
}

TEST_F(Mappings, TasksOf32BitsHaveTheirOwnVdso) {
  for (const char* bits : {"32", "64"}) {
    write("v.s", fmt::format("call{0}: .skip 16\n.size call{0}, 16\n", bits));
    run(
        fmt::format("mkdir -p cache/.build-id/{0}/010203 && gcc -m{0} -shared -nostdlib "
                    "-Wl,--build-id=0x{0}010203 "
                    "-o cache/.build-id/{0}/010203/vdso v.s",
                    bits));
  }
  builder_.build_id("[vdso]", "\x64\x01\x02\x03");
  builder_.mmap(200, 3, kBase, 2 * kPage, 0, "[vdso]")
      .mmap(300, 3, 0xf7f00000, 2 * kPage, 0, "[vdso]");
  sample(kBase + kPage, 200, 10);
  sample(0xf7f00000 + kPage, 300, 10);
  EXPECT_EQ(names(), (Names{"call64", "", "missing"}));
  builder_.build_id("[vdso32]", "\x32\x01\x02\x03");
  EXPECT_EQ(names(), (Names{"call64", "call32"}));
}

TEST_F(Mappings, TheRunningKernelHandsOutIts32BitVdso) {
  const auto vdso = running_vdso(/*is_64_bit=*/false);
  if (!vdso) GTEST_SKIP() << "this kernel lacks IA32_EMULATION or CHECKPOINT_RESTORE";
  EXPECT_EQ(vdso->machine(), EM_386);
  std::string id;
  const std::string hex = running_vdso(/*is_64_bit=*/true)->build_id();
  for (size_t n = 0; n < hex.size(); n += 2)
    id += static_cast<char>(std::stoi(hex.substr(n, 2), nullptr, 16));
  builder_.build_id("[vdso]", id).mmap(300, 3, 0xf7f00000, 2 * kPage, 0, "[vdso]");
  sample(0xf7f00000 + vdso->header().e_entry, 300, 10);
  EXPECT_EQ(names(), Names{"__kernel_vsyscall"});
}

TEST_F(Mappings, BpfProgramsAreNamedWhileTheyAreLoaded) {
  constexpr uint64_t kCode = 0xffffffffc0001000;
  options_.kallsyms = directory_ / "kallsyms";
  write("kallsyms", "ffffffff81000000 T _text\n");
  const auto ksymbol = [&](uint64_t time, const char* name, uint16_t flags) {
    builder_.record(17, 0,
                    Writer().u64(kCode).u32(0x40).u16(1).u16(flags).name(name).words({0, time}));
  };
  ksymbol(30, "bpf_prog_2_second", 0);
  ksymbol(10, "bpf_prog_1_first", 0);
  ksymbol(20, "bpf_prog_1_first", 1);
  for (const uint64_t time : {5, 15, 25, 35})
    builder_.sample(kCode + 0x3f, kPid, time, {}, kKernelMode);
  EXPECT_EQ(names(), (Names{"", "bpf_prog_1_first", "", "bpf_prog_2_second"}));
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
