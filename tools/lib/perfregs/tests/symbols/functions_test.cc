// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Which function an address belongs to.
#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "symbols/binary.h"
#include "workshop.h"

namespace perfregs::test {
namespace {

using Functions = Workshop;

TEST_F(Functions, UnwindTablesSeparateThoseOfAStrippedBinary) {
  for (const char* flags : {"-fPIC", "-m32 -fPIC", "-fno-pic -mcmodel=large"}) {
    SCOPED_TRACE(flags);
    build(fmt::format(
              "g++ -O1 -nostdlib -static -Wl,--build-id,--unresolved-symbols=ignore-all,-e0 {}",
              flags),
          "a.cc", R"(
      struct Guard { ~Guard(); };
      extern "C" long first(long a, long b) { return a / b; }
      extern "C" void second(void (*call)()) { Guard guard; call(); })");
    run("strip -o stripped app");
    Binary& binary = load("stripped");
    for (const char* name : {"first", "second"}) {
      const uint64_t start = address_of(name);
      const uint64_t size = size_of(name);
      const FunctionSymbol* function = binary.function_at(start + size - 1);
      ASSERT_NE(function, nullptr);
      EXPECT_EQ(function->start, start);
      EXPECT_EQ(function->size, size);
      EXPECT_EQ(binary.name_of(*function), fmt::format("sub_{:x}", start));
    }
  }
}

TEST_F(Functions, NestedSymbolsAndLabelsClaimOnlyTheirOwnCode) {
  build("gcc -Wl,-z,noexecstack", "a.s", R"(
    .globl main
    main: nop
    inner: nop
    .size inner, 1
    label: nop
    .size main, 3
    bare: nop
    .cfi_startproc
    nop
    .cfi_endproc
    unsized: .cfi_startproc
    nop; nop
    inside: nop
    .cfi_endproc
    nop
)");
  Binary& binary = load();
  const uint64_t start = address_of("main");
  Names found;
  for (uint64_t at = 0; at < 9; ++at) found.push_back(name_at(binary, start + at));
  EXPECT_EQ(found, (Names{"main", "inner", "main", "bare", fmt::format("sub_{:x}", start + 4),
                          "unsized", "unsized", "unsized", ""}));
}

TEST_F(Functions, StubsAreNamedAfterTheirTargets) {
  write("lib.c", "void called(void) {} void taken(void) {}\n");
  for (const char* flags :
       {"-shared -fPIC", "-shared -fPIC -Wl,-z,ibtplt", "-shared -fPIC -fuse-ld=lld",
        "-shared -fPIC -m32", "-shared -fPIC -m32 -Wl,-z,ibtplt", "-no-pie -fno-pic -m32"}) {
    SCOPED_TRACE(flags);
    run(fmt::format("gcc {} -shared -fPIC -nostdlib -o lib.so lib.c",
                    std::strstr(flags, "-m32") ? "-m32" : ""));
    build(fmt::format("gcc {} -nostdlib -Wl,--no-as-needed ./lib.so", flags), "a.c", R"(
      void called(void), taken(void);
      static void fast(void) {}
      static void *choose(void) { return fast; }
      __attribute__((ifunc("choose"), visibility("hidden"))) void chosen(void);
      void *_start(void) { called(); taken(); chosen(); return taken; }
    )");
    // Where the three calls go, according to objdump.
    std::istringstream targets(run(
        "objdump --disassemble=_start app | awk '/\\tcall/ && !/pc_thunk/ { print $(NF - 1) }'"));
    Binary& binary = load();
    Names found;
    for (uint64_t target = 0; targets >> std::hex >> target;) {
      found.push_back(name_at(binary, target));
      EXPECT_EQ(name_at(binary, target + 7), found.back());
    }
    EXPECT_EQ(found, (Names{"called@plt", "taken@plt", "chosen@plt"}));
  }
}

TEST_F(Functions, InlinedOnesHaveQualifiedNamesAndTheirOwnLines) {
  for (const char* compiler : {"g++ -O2 -g", "clang++ -O2 -g"}) {
    SCOPED_TRACE(compiler);
    build(compiler, "a.cc", R"(namespace space { namespace {
      struct Port { static void poke() { asm volatile("spot: nop"); } }; }
      template <typename T> inline void twice(T) { Port::poke(); } }
      int main() { space::twice(1); })");
    EXPECT_EQ(frames_at(load(), address_of("spot")),
              (Names{"space::(anonymous namespace)::Port::poke a.cc:2", "space::twice<int> a.cc:3",
                     "main a.cc:4"}));
  }
}

}  // namespace
}  // namespace perfregs::test
