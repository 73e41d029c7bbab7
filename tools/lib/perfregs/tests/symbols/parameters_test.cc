// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Which registers hold a function's parameters at its entry.
#include <fmt/core.h>

#include <array>

#include "symbols/binary.h"
#include "workshop.h"

namespace perfregs::test {
namespace {

class Parameters : public Workshop {
 protected:
  // "NAME=REGISTER" for each parameter that is placed.
  std::string placed(const std::string& function) {
    constexpr std::array kGprs = {"ax", "dx", "cx", "bx", "si", "di", "bp", "sp"};
    Binary& binary = load();
    const bool is_x86 = binary.file()->machine() == EM_X86_64;
    const auto signature = binary.debug_info()->signature_at(address_of(function));
    if (!signature) return "no signature";
    std::string text;
    for (const Parameter& parameter : signature->parameters) {
      if (!parameter.dwarf_register) continue;
      const unsigned n = *parameter.dwarf_register;
      const std::string name = is_x86 && n < 8 ? kGprs[n]
                               : n < 16        ? fmt::format("r{}", n)
                                               : fmt::format("xmm{}", n - 17);
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", parameter.name, name);
    }
    return text;
  }
};

TEST_F(Parameters, EachConventionGivesItsOwnRegisters) {
  for (const char* compiler : {"gcc -O0", "gcc -O2", "gcc -O0 -mavx -fomit-frame-pointer",
                               "clang -O0", "clang -O0 -fomit-frame-pointer", "clang -O2"}) {
    SCOPED_TRACE(compiler);
    // Optimising, Clang describes a bool by a computation.
    const char* flag = std::string_view(compiler) == "clang -O2" ? "char" : "_Bool";
    build(fmt::format("{} -g -shared -DFLAG={}", compiler, flag), "a.c", R"(
      #define BODY { return key * gain + small + flag; }
      double usual(long key, float gain, char small, FLAG flag) BODY
      __attribute__((ms_abi)) double windows(long key, float gain, char small, FLAG flag) BODY
    )");
    EXPECT_EQ(placed("usual"), "key=di gain=xmm0 small=si flag=dx");
    EXPECT_EQ(placed("windows"), "key=cx gain=xmm1 small=r8 flag=r9");
  }
}

TEST_F(Parameters, StructuresAndTheStackTakeNoOtherParametersRegister) {
  for (const char* compiler : {"gcc", "clang"}) {
    SCOPED_TRACE(compiler);
    build(fmt::format("{} -O0 -g -shared", compiler), "a.c", R"(
      struct pair { long a, b; };
      struct big { long a[4]; };
      struct big hidden(struct pair both, long n) { return (struct big){{both.a + n}}; }
      long many(int a, int b, int c, int d, int e, int f, int g) { g = a; return g; }
    )");
    EXPECT_EQ(placed("hidden"), "n=cx");
    EXPECT_EQ(placed("many"), "a=di b=si c=dx d=cx e=r8 f=r9");
  }
}

TEST_F(Parameters, ARegisterVariableIsNotThereBeforeThePrologue) {
  build("gcc -O0 -g -shared", "a.c",
        "long next(void); long hot(register long key) { return next() + key; }\n");
  EXPECT_EQ(placed("hot"), "");
}

TEST_F(Parameters, APromotedPointerHasNoRegister) {
  build("clang -O3 -g", "a.c", R"(
    static __attribute__((noinline)) double hot(const double *gain, const long *n) { return *gain * *n; }
    int main(int n, char **v) { double g = n; long m = (long)v; return hot(&g, &m); }
  )");
  EXPECT_EQ(placed("hot"), "");
}

TEST_F(Parameters, FortranPassesAddressesUnlessToldOtherwise) {
  for (const char* level : {"-O0", "-O2"}) {
    SCOPED_TRACE(level);
    build(fmt::format("gfortran {} -g -shared", level), "a.f90", R"(
      module physics
      contains
        subroutine step(n, dt, scale)
          integer n
          real dt
          real, value :: scale
          dt = dt * n * scale
        end subroutine
      end module
    )");
    EXPECT_EQ(placed("__physics_MOD_step"), "&n=di &dt=si scale=xmm0");
    const uint64_t entry = address_of("__physics_MOD_step");
    EXPECT_EQ(name_at(load(), entry), "physics::step");
    EXPECT_EQ(frames_at(load(), entry), Names{"physics::step a.f90:4"});
  }
}

TEST_F(Parameters, UnoptimisedArmCodeFollowsItsOneConvention) {
  const char* source =
      "long hot(int a, int b, long long wide, int c) { return a + b + wide + c; }\n";
  build("clang --target=aarch64-linux-gnu -O0 -g -shared -nostdlib -fuse-ld=lld", "a.c", source);
  EXPECT_EQ(placed("hot"), "a=r0 b=r1 wide=r2 c=r3");
  build("clang --target=armv7-linux-gnueabi -O0 -g -shared -nostdlib -fuse-ld=lld", "a.c", source);
  EXPECT_EQ(placed("hot"), "a=r0 b=r1");
}

}  // namespace
}  // namespace perfregs::test
