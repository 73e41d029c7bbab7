// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Debug information, wherever it is kept and however it is packed.
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>

#include "loopback_server.h"
#include "symbols/binary.h"
#include "workshop.h"

namespace perfregs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kProgram = R"(static inline void inner(void) { asm volatile("spot: nop"); }
  __attribute__((noinline)) static void hot(void) { inner(); }
  int main(void) { hot(); }
)";
const Names kChain = {"inner a.c:1", "hot a.c:2"};

class DebugFiles : public Workshop {
 protected:
  void compile(const std::string& compiler) {
    build(compiler + " -O2 -g -Wl,--build-id=0xabcdef01", "a.c", kProgram);
    spot_ = address_of("spot");
  }

  // Leaves the DWARF and the symbols of "app" in `path` alone.
  static void move_out(const std::string& path) {
    run(fmt::format("mkdir -p $(dirname {0}) && objcopy --only-keep-debug app {0} && strip app",
                    path));
  }

  // Two programs, whose common DWARF dwz moves to the file "common".
  void share(const std::string& link) {
    compile("gcc");
    run(fmt::format("cp app twin && dwz -m common -M {} app twin", link));
  }

  Names chain(const fs::path& path = "app") { return frames_at(load(path), spot_); }

  uint64_t spot_ = 0;
};

TEST_F(DebugFiles, CompressedSectionsAreRead) {
  for (const char* method : {"zlib", "zlib-gnu", "zstd"}) {
    compile(fmt::format("gcc -Wl,--compress-debug-sections={}", method));
    EXPECT_EQ(chain(), kChain) << method;
  }
  EXPECT_EQ(warnings_, Names());
}

TEST_F(DebugFiles, ASectionThatCannotBeUnpackedIsNamed) {
  compile("gcc -Wl,--compress-debug-sections=zstd");
  run("perl -0777 -pi -e 's/\\x28\\xb5\\x2f\\xfd/none/g' app");
  EXPECT_EQ(chain(), Names());
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("cannot be unpacked")));
}

TEST_F(DebugFiles, SplitDwarfIsRead) {
  for (const char* compiler : {"gcc", "gcc -gdwarf-4", "gcc -gz", "clang -fsplit-dwarf-inlining"}) {
    write("a.c", kProgram);
    run(fmt::format("{0} -O2 -g -gsplit-dwarf -c a.c && {0} -o app a.o", compiler));
    spot_ = address_of("spot");
    EXPECT_EQ(chain(), kChain) << compiler;
  }
  EXPECT_EQ(warnings_, Names());
}

// The linker compresses only the sections that get smaller, so an old libdw opens part of the file.
TEST_F(DebugFiles, SplitDwarfIsReadWhereSomeSectionsUseZstd) {
  write("b.c", "static __attribute__((used)) int other(void) { return 0; }\n");
  run("gcc -g -gsplit-dwarf -c b.c");
  compile("gcc -gsplit-dwarf -Wl,--compress-debug-sections=zstd b.o b.o b.o b.o b.o b.o");
  EXPECT_EQ(chain(), kChain);
  compile("gcc -gsplit-dwarf -Wl,--compress-debug-sections=zstd");
  EXPECT_EQ(chain(), kChain);
  EXPECT_EQ(warnings_, Names());
}

TEST_F(DebugFiles, WithoutItsDwoASplitUnitStillHasLines) {
  compile("gcc -gsplit-dwarf");
  run("dwo=$(ls *.dwo) && rm $dwo && mkfifo $dwo");
  EXPECT_EQ(chain(), Names{"hot a.c:1"});
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("a.dwo")));
}

// tests/symbols/symbols.sh runs this with the machine's elfutils, and with one that is new enough.
TEST_F(DebugFiles, ADwarfPackageIsReadOrElseNamed) {
  const char* version = dwfl_version(nullptr);
  const bool can_read = strverscmp(version, "0.191") >= 0;
  ASSERT_TRUE(can_read || std::getenv("EXPECT_NEW_ELFUTILS") == nullptr) << version;
  for (const char* commands :
       {"gcc -gdwarf-4 -O2 -gsplit-dwarf -c b.c a.c && gcc -o app b.o a.o && dwp -e app",
        "clang -O2 -g -gsplit-dwarf -c b.c a.c && clang -o app b.o a.o && llvm-dwp -e app -o "
        "app.dwp"}) {
    SCOPED_TRACE(commands);
    write("a.c", kProgram);
    write("b.c", "int other(int n) { return n + 1; }\n");
    run(fmt::format("{} && rm *.dwo", commands));
    spot_ = address_of("spot");
    warnings_.clear();
    EXPECT_EQ(chain(), can_read ? kChain : Names{"hot a.c:1"});
    if (!can_read) {
      EXPECT_THAT(warnings_, ElementsAre(HasSubstr("app.dwp needs elfutils 0.191")));
    }
  }
}

TEST_F(DebugFiles, ASeparateFileIsFoundByName) {
  for (const std::string path : {"app.debug", ".debug/app", ".debug/app.debug"}) {
    for (const bool linked : {false, true}) {
      compile("gcc");
      move_out(path);
      if (linked) run(fmt::format("objcopy --add-gnu-debuglink={} app", path));
      EXPECT_EQ(chain(), kChain) << path << linked;
      EXPECT_EQ(name_at(load(), spot_), "hot");
      fs::remove(path);
    }
  }
}

TEST_F(DebugFiles, ALinkMayHaveTheNameOfABinaryThatKeepsItsSymbols) {
  compile("gcc");
  run("mkdir .debug && objcopy --only-keep-debug app .debug/app && "
      "objcopy -g --add-gnu-debuglink=.debug/app app");
  EXPECT_EQ(chain(), kChain);
}

TEST_F(DebugFiles, UnderSymfsItIsFoundByBuildIdAndAcrossTheUsrMerge) {
  options_.symfs = "image:1";
  for (const char* path : {".build-id/ab/cdef01.debug", "usr/bin/app.debug", "bin/app"}) {
    compile("gcc");
    move_out(fmt::format("image:1/usr/lib/debug/{}", path));
    run("install -D app image:1/bin/app");
    EXPECT_EQ(chain("/bin/app"), kChain) << path;
    fs::remove_all("image:1");
  }
}

TEST_F(DebugFiles, OneOfAnotherBuildIsPassedOver) {
  build("gcc -g", "a.c", std::string("\n") + kProgram);
  move_out("app.debug");
  compile("gcc");
  move_out(".debug/app.debug");
  EXPECT_EQ(chain(), kChain);
  fs::remove_all(".debug");
  EXPECT_EQ(chain(), Names());
}

TEST_F(DebugFiles, WithoutABuildIdTheChecksumOfTheLinkDecides) {
  build("gcc -O2 -g -Wl,--build-id=none", "a.c", kProgram);
  spot_ = address_of("spot");
  move_out("symbols");
  run("objcopy --add-gnu-debuglink=symbols app");
  EXPECT_EQ(chain(), kChain);
  run("echo >>symbols");
  EXPECT_EQ(chain(), Names());
}

TEST_F(DebugFiles, ARelativeDwzLinkCountsFromTheRealDebugFile) {
  options_.symfs = "root";
  share("../../shared/common");
  move_out("root/usr/lib/debug/opt/deep/file");
  run("objcopy --compress-debug-sections root/usr/lib/debug/opt/deep/file && install -D app "
      "root/app && "
      "install -D common root/usr/lib/debug/shared/common && cd root/usr/lib/debug && "
      "mkdir -p .build-id/ab && ln -s ../../opt/deep/file .build-id/ab/cdef01.debug");
  EXPECT_EQ(chain("/app"), kChain);
  EXPECT_EQ(warnings_, Names());
}

TEST_F(DebugFiles, AnAbsoluteDwzLinkIsUnderSymfs) {
  options_.symfs = "root";
  share("/opt/debug/common");
  run("install -D app root/app && install -D common root/opt/debug/common");
  EXPECT_EQ(chain("/app"), kChain);
}

TEST_F(DebugFiles, ADwzFileOfAnotherBuildNamesNothing) {
  share("common");
  run("mv app kept && sed -i s/inner/wrong/g a.c && gcc -O2 -g -o app a.c && cp app twin && "
      "dwz -m common app twin");
  EXPECT_THAT(chain("kept"), ElementsAre(" a.c:1", "hot a.c:2"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("part of its DWARF is in common")));
}

TEST_F(DebugFiles, MiniDebugInfoAddsToTheDynamicSymbols) {
  compile("gcc -rdynamic");
  const uint64_t main = address_of("main");
  move_out("mini");
  run("objcopy -S -K hot mini && xz mini && objcopy --add-section .gnu_debugdata=mini.xz app");
  Binary& binary = load();
  EXPECT_EQ(name_at(binary, spot_), "hot");
  EXPECT_EQ(name_at(binary, main), "main");
}

TEST_F(DebugFiles, DebuginfodIsAskedOnlyIfItsVariableIsSet) {
  share("/nowhere/common");
  const std::string common_id = ElfFile::open("common")->build_id();
  move_out("served/buildid/abcdef01/debuginfo");
  run(fmt::format("install -D common served/buildid/{}/debuginfo", common_id));
  const LoopbackServer server(directory_ / "served");
  setenv("DEBUGINFOD_CACHE_PATH", (directory_ / "downloads").c_str(), 1);
  setenv("no_proxy", "127.0.0.1", 1);
  EXPECT_EQ(chain(), Names());
  setenv("DEBUGINFOD_URLS", server.url().c_str(), 1);
  EXPECT_EQ(chain(), kChain);

  // The binary itself can come from there too.
  fs::rename("app", "served/buildid/abcdef01/executable");
  builder_.build_id("/gone/app", "\xab\xcd\xef\x01").mmap(kPid, 2, kBase, 1 << 20, 0, "/gone/app");
  builder_.sample(kBase + spot_, kPid, 3);
  EXPECT_EQ(names(), Names{"hot"});
}

TEST_F(DebugFiles, DiscardedFunctionsClaimNothing) {
  // Its lines and its range would reach from address 0 over all the live code.
  std::string dead = "void dead(volatile long *p, long ghost) {";
  for (int n = 0; n < 900; ++n) dead += " *p += ghost;";
  for (const char* compiler : {"gcc", "gcc -gdwarf-4 -fuse-ld=gold", "clang -fuse-ld=lld"}) {
    SCOPED_TRACE(compiler);
    build(fmt::format("{} -O2 -g -ffunction-sections -Wl,--gc-sections", compiler), "a.c",
          dead +
              "}\nlong hot(long a, long b) { return a % b; }\n"
              "long (*volatile call)(long, long) = hot; int main(int n, char **v) { return call(n, "
              "n); }\n");
    Binary& binary = load();
    const uint64_t start = address_of("hot");
    for (uint64_t at = start, end = start + size_of("hot"); at < end; ++at) {
      EXPECT_THAT(frames_at(binary, at), ElementsAre(testing::MatchesRegex("hot a.c:[02]")));
    }
    EXPECT_EQ(frames_at(binary, address_of("_start")), Names());
  }
}

TEST_F(DebugFiles, ARelativeSourceIsFoundFromWhereItWasCompiled) {
  write("src/a.c", "int main(void) { return 0; }");
  fs::create_directory("out");
  for (const char* compiler : {"gcc -gdwarf-4", "gcc -gdwarf-5", "gcc -g -gsplit-dwarf",
                               "clang -gdwarf-4", "clang -gdwarf-5"}) {
    run(fmt::format("cd out && {} -o ../app ../src/a.c", compiler));
    const fs::path file = load().debug_info()->line_at(address_of("main")).file;
    EXPECT_EQ(fs::weakly_canonical(file), fs::canonical("src/a.c")) << compiler;
  }
}

TEST_F(DebugFiles, LibraryCodeIsPlacedOnTheLineThatUsedIt) {
  for (const char* library :
       {"/rustc/90b35a62/library/core/src/../../stdarch/crates/core_arch/src/x86/sse.rs",
        "/usr/src/rustc-1.63.0/library/core/src/ptr/mod.rs",
        "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/cmath"}) {
    build("gcc -O2 -g", "a.c",
          fmt::format(R"(#line 70 "{}"
      static inline void inner(void) {{ asm volatile("spot: nop"); }}
      #line 5 "/home/me/library/main.rs"
      int main(void) {{ inner(); }})",
                      library));
    const SourceLine line = load().debug_info()->line_at(address_of("spot"));
    EXPECT_EQ(fmt::format("{}:{}", line.file, line.line), "/home/me/library/main.rs:5") << library;
  }
}

TEST_F(DebugFiles, ARustIntrinsicIsPlacedOnTheLineThatUsedIt) {
  build("rustc -O -g --crate-type cdylib -C panic=abort", "a.rs", R"(#![no_std]
    #[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }
    #[no_mangle] #[allow(improper_ctypes_definitions)]
    pub unsafe extern "C" fn hot(a: __m128) -> __m128 {
      _mm_mul_ps(a, a)
    }
    use core::arch::x86_64::*;
  )");
  Binary& binary = load();
  const uint64_t entry = address_of("hot");
  EXPECT_THAT(frames_at(binary, entry),
              ElementsAre(HasSubstr("::_mm_mul_ps sse.rs:"), testing::EndsWith("hot a.rs:5")));
  const SourceLine line = binary.debug_info()->line_at(entry);
  EXPECT_EQ(fmt::format("{}:{}", fs::path(line.file).filename().string(), line.line), "a.rs:5");
}

}  // namespace
}  // namespace perfregs::test
