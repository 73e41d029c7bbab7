// SPDX-License-Identifier: GPL-2.0
// The XSAVE family and the state that it moves, as a program sees them.
#include <cpuid.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

#include "machine.h"
#include "snippet.h"

namespace {

constexpr uint64_t kX87 = 1 << 0;
constexpr uint64_t kSse = 1 << 1;
constexpr uint64_t kYmm = 1 << 2;
constexpr uint64_t kOpmask = 1 << 5;
constexpr uint64_t kZmmHigh = 1 << 6;
constexpr uint64_t kHighZmm = 1 << 7;
constexpr uint64_t kPkru = 1 << 9;
constexpr uint64_t kApx = 1 << 19;
constexpr uint64_t kCompacted = uint64_t{1} << 63;

constexpr size_t kMxcsr = 24;
constexpr size_t kXstateBv = 512;
constexpr size_t kXcompBv = 520;
constexpr size_t kExtended = 576;
constexpr uint64_t kDefaultMxcsr = 0x1f80;
constexpr uint64_t kOtherMxcsr = 0x9fc0;
constexpr uint64_t kUntouched = 0xa5a5a5a5a5a5a5a5;

struct Component {
  uint64_t mask;
  size_t offset;
  size_t size;
};
constexpr Component kSseArea = {kSse, 160, 256};
constexpr Component kYmmArea = {kYmm, 576, 256};
constexpr Component kZmmHighArea = {kZmmHigh, 1152, 512};
constexpr std::array<Component, 6> kComponents = {{kSseArea,
                                                   kYmmArea,
                                                   {kOpmask, 1088, 64},
                                                   kZmmHighArea,
                                                   {kHighZmm, 1664, 1024},
                                                   {kApx, 960, 128}}};

using Words = std::vector<uint64_t>;

struct alignas(64) Area {
  std::array<uint64_t, 512> words = {};

  uint64_t& operator[](size_t offset) { return words[offset / 8]; }
  Words At(size_t offset, size_t size) const {
    return {&words[offset / 8], &words[(offset + size) / 8]};
  }
  Words At(const Component& component) const { return At(component.offset, component.size); }
  void Fill(size_t offset, size_t size, uint64_t value) {
    std::fill_n(&words[offset / 8], size / 8, value);
  }
};

uint64_t Xcr0() {
  uint32_t low = 0;
  asm("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

// All that a test may change. PKRU would take rights away from it.
uint64_t Everything() { return Xcr0() & ~kPkru; }

std::vector<Component> Enabled() {
  std::vector<Component> enabled;
  std::ranges::copy_if(kComponents, std::back_inserter(enabled),
                       [](const Component& component) { return (component.mask & Xcr0()) != 0; });
  return enabled;
}

// A standard area in which the components in `mask` have a different value in each word.
Area Pattern(uint64_t mask = ~uint64_t{0}, uint64_t seed = 1) {
  Area area;
  area[kMxcsr] = kDefaultMxcsr;
  for (const Component& component : Enabled()) {
    if ((component.mask & mask) == 0) continue;
    area[kXstateBv] |= component.mask;
    for (size_t i = 0; i < component.size; i += 8) {
      area[component.offset + i] = (seed << 32) + component.offset + i;
    }
  }
  return area;
}

// Shows what a save leaves alone.
Area Marked() {
  Area area;
  area.words.fill(kUntouched);
  return area;
}

// Loads `before`, calls `snippet` with `mask` in EDX:EAX and `data` in RSI, and returns the state
// after it in the standard format.
Area Transform(const Area& before, Workload* snippet, void* data = nullptr,
               uint64_t mask = Everything()) {
  Area own;
  Area after;
  asm volatile(
      "mov %k[all], %%eax; xor %%edx, %%edx; xsave64 %[own]; xrstor64 %[before];"
      "mov %k[mask], %%eax; call *%[snippet];"
      "mov %k[all], %%eax; xor %%edx, %%edx; xsave64 %[after]; xrstor64 %[own]"
      : [own] "+m"(own), [after] "+m"(after), "+S"(data)
      : [before] "m"(before), [all] "r"(Everything()), [mask] "r"(mask), [snippet] "r"(snippet)
      : "rax", "rcx", "rdx", "rdi", "r11", "memory");
  return after;
}

Area Compacted(const Area& state, uint64_t mask = Everything()) {
  Area area = Marked();
  Transform(state, SNIPPET("xsavec64 [rsi]"), &area, mask);
  return area;
}

Area Restore(const Area& before, Area area, uint64_t mask = Everything()) {
  return Transform(before, SNIPPET("xrstor64 [rsi]"), &area, mask);
}

void ExpectSameRegisters(const Area& actual, const Area& expected) {
  for (const Component& component : Enabled()) {
    EXPECT_EQ(actual.At(component), expected.At(component)) << "component " << component.mask;
  }
}

std::array<unsigned, 4> XsaveLeaf(unsigned subleaf) {
  std::array<unsigned, 4> r = {};
  __cpuid_count(0xd, subleaf, r[0], r[1], r[2], r[3]);
  return r;
}

TEST(Xsave, ProgramsAreNotToldOfInstructionsThatQemuLacks) {
  constexpr uint32_t kAvx10AndApx = 1U << 19 | 1U << 21;
  std::array<uint32_t, 4> r = {};
  __cpuid_count(7, 0, r[0], r[1], r[2], r[3]);
  EXPECT_EQ(r[1] & (bit_AVX2 | bit_AVX512F | bit_AVX512VL), bit_AVX2);
  __cpuid_count(7, 1, r[0], r[1], r[2], r[3]);
  EXPECT_EQ(r[3] & kAvx10AndApx, 0);
}

TEST(Xsave, CpuidDescribesTheProfilesComponents) {
  const uint64_t supported = std::stoull(getenv("XCR0"), nullptr, 0);
  EXPECT_EQ(XsaveLeaf(0)[0], supported);
  EXPECT_EQ(XsaveLeaf(0)[2], 2696U);
  // Whether PKRU is on depends on the kernel's configuration.
  EXPECT_EQ(Everything(), supported & ~kPkru);
  size_t end = (Xcr0() & kPkru) != 0 ? 2696 : 0;
  for (const Component& component : Enabled()) {
    end = std::max(end, component.offset + component.size);
  }
  EXPECT_EQ(XsaveLeaf(0)[1], end);
  EXPECT_EQ(XsaveLeaf(1)[0], 0xfU);
  EXPECT_EQ(XsaveLeaf(1)[2], std::stoull(getenv("XSS"), nullptr, 0));
  for (const Component& component : Enabled()) {
    if (component.mask == kSse) continue;
    const auto [size, offset, flags, reserved] = XsaveLeaf(std::countr_zero(component.mask));
    EXPECT_EQ(size, component.size);
    EXPECT_EQ(offset, component.offset);
    EXPECT_EQ(flags, 0U);
  }
}

TEST(Xsave, SavesWhatWasRestored) {
  Area after = Transform(Pattern(), SNIPPET(""));
  ExpectSameRegisters(after, Pattern());
  EXPECT_EQ(after[kXstateBv], Everything() & ~kX87);
}

TEST(Xsave, AComponentIsInUseIfAnyBitIsSet) {
  for (const Component& component : Enabled()) {
    Area state = Pattern();
    for (const Component& other : Enabled()) state.Fill(other.offset, other.size, 0);
    state[component.offset + component.size - 8] = uint64_t{1} << 63;
    uint64_t in_use = 0;
    Area after = Transform(state, SNIPPET("mov ecx, 1; xgetbv; mov [rsi], eax"), &in_use);
    EXPECT_EQ(in_use & ~kPkru, component.mask);
    EXPECT_EQ(after[kXstateBv], component.mask);
  }
  EXPECT_EQ(Transform(Pattern(0), SNIPPET("fld1"))[kXstateBv], kX87);
}

TEST(Xsave, KeepsTheBitsThatWereNotAskedFor) {
  Area area = Marked();
  area[kXstateBv] = kX87 | kYmm;
  Transform(Pattern(kSse), SNIPPET("xsave64 [rsi]"), &area, kSse | kYmm);
  EXPECT_EQ(area[kXstateBv], kX87 | kSse);
  EXPECT_EQ(area.At(kYmmArea), Words(32, 0));
  EXPECT_EQ(area[0], kUntouched);
}

TEST(Xsave, XsaveoptSkipsWhatIsNotInUse) {
  Area area = Marked();
  Transform(Pattern(kYmm), SNIPPET("xsaveopt64 [rsi]"), &area);
  EXPECT_EQ(area.At(kSseArea), Words(32, kUntouched));
  EXPECT_EQ(area.At(kYmmArea), Pattern().At(kYmmArea));
  EXPECT_EQ(area[kXstateBv] & Everything(), kYmm);
}

TEST(Xsave, XsavecPacksEverySubsetInOrderOfNumber) {
  const Area state = Pattern();
  const uint64_t extended = Everything() & ~(kX87 | kSse);
  for (uint64_t mask = extended; mask != 0; mask = (mask - 1) & extended) {
    Area area = Compacted(state, mask);
    ASSERT_EQ(area[kXstateBv], mask);
    ASSERT_EQ(area[kXcompBv], mask | kCompacted);
    size_t offset = kExtended;
    for (const Component& component : Enabled()) {
      if ((component.mask & mask) == 0) continue;
      ASSERT_EQ(area.At(offset, component.size), state.At(component)) << "mask " << mask;
      offset += component.size;
    }
    ASSERT_EQ(area[offset], kUntouched);
  }
}

TEST(Xsave, XsavecLeavesRoomForWhatIsNotInUse) {
  const Component last = Enabled().back();
  size_t end = kExtended - kSseArea.size;
  for (const Component& component : Enabled()) end += component.size;

  Area area = Compacted(Pattern(last.mask));
  EXPECT_EQ(area[kXstateBv], last.mask);
  EXPECT_EQ(area.At(0, kXstateBv), Words(kXstateBv / 8, kUntouched));
  EXPECT_EQ(area[end - last.size - 8], kUntouched);
  EXPECT_EQ(area.At(end - last.size, last.size), Pattern().At(last));
}

TEST(Xsave, MxcsrIsPartOfSseOnlyWhenCompacted) {
  Area state = Pattern(0);
  state[kMxcsr] = kOtherMxcsr;
  Area standard = Transform(state, SNIPPET(""));
  EXPECT_EQ(standard[kXstateBv], 0U);
  EXPECT_EQ(uint32_t(standard[kMxcsr]), kOtherMxcsr);
  EXPECT_EQ(Compacted(state)[kXstateBv], kSse);

  Area empty;
  empty[kMxcsr] = kOtherMxcsr;
  empty[kXcompBv] = kCompacted | kSse;
  EXPECT_EQ(uint32_t(Restore(state, empty)[kMxcsr]), kDefaultMxcsr);
}

TEST(Xsave, XrstorLoadsInitialisesOrKeepsEachComponent) {
  for (const Component& left_out : Enabled()) {
    Area area = Compacted(Pattern(~uint64_t{0}, 2), Everything() & ~left_out.mask);
    area.Fill(kXcompBv + 8, 48, 0);
    Area expected = Pattern(~left_out.mask, 2);
    ExpectSameRegisters(Restore(Pattern(), area), expected);

    std::ranges::copy(Pattern().At(left_out), &expected[left_out.offset]);
    ExpectSameRegisters(Restore(Pattern(), area, Everything() & ~left_out.mask), expected);
  }
}

TEST(Xsave, XrstorRefusesABadHeader) {
  const auto fault_with = [](std::initializer_list<std::pair<size_t, uint64_t>> fields) {
    Area area = Pattern(0);
    for (const auto& [offset, value] : fields) area[offset] = value;
    return FaultOf([&] { Restore(Pattern(0), area); });
  };
  constexpr uint64_t kSupervisor = 1 << 11;
  EXPECT_EQ(fault_with({{kXcompBv, kCompacted}}), std::nullopt);
  EXPECT_EQ(fault_with({{kXstateBv, kSupervisor}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kXcompBv, kSse}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kXcompBv + 8, 1}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kXcompBv, kCompacted | kSupervisor}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kXcompBv, kCompacted | kSse}, {kXstateBv, kYmm}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kXcompBv, kCompacted}, {kExtended - 8, 1}}), kGeneralProtection);
  EXPECT_EQ(fault_with({{kMxcsr, 1 << 16}}), kGeneralProtection);
}

TEST(Xsave, AlignmentAndPrivilegeAreChecked) {
  Area area;
  area[kXcompBv] = kCompacted;
  for (Workload* snippet :
       {SNIPPET("xsavec64 [rsi + 32]"), SNIPPET("xsaves64 [rsi]"), SNIPPET("xrstors64 [rsi]")}) {
    EXPECT_EQ(FaultOf([&] { Transform(Pattern(0), snippet, &area); }), kGeneralProtection);
  }
}

// The kernel switches tasks with XSAVES and XRSTORS.
TEST(Xsave, ThreadsOnOneCpuKeepTheirOwnState) {
  const auto yield_often = [](uint64_t mask, uint64_t seed) {
    RunOn(0);
    const Area state = Pattern(mask, seed);
    ExpectSameRegisters(
        Transform(state, SNIPPET("mov edi, 500; 1: mov eax, 24; syscall; dec edi; jnz 1b")), state);
  };
  const std::jthread first(yield_often, ~uint64_t{0}, 1);
  const std::jthread second(yield_often, kSse | kOpmask | kApx, 2);
  const std::jthread third(yield_often, 0, 3);
}

// Checks which of ZMM0-15 `snippet` clears above bit 255, and that ZMM16-31 stay.
void ExpectClears(Workload* snippet, uint16_t registers) {
  Area expected = Pattern();
  Area scratch = Pattern();
  const Area after = Transform(expected, snippet, &scratch);
  for (size_t i = 0; i < 16; i++) {
    if ((registers >> i & 1) != 0) expected.Fill(kZmmHighArea.offset + 32 * i, 32, 0);
  }
  EXPECT_EQ(after.At(kZmmHighArea.offset, 1536), expected.At(kZmmHighArea.offset, 1536));
}

TEST(Zmm, VexInstructionsClearTheirDestination) {
  ExpectClears(SNIPPET("vpaddd ymm3, ymm4, ymm5"), 1 << 3);
  ExpectClears(SNIPPET("vmovd xmm15, eax"), 1 << 15);
  ExpectClears(SNIPPET("vextracti128 xmm2, ymm1, 1"), 1 << 2);
  ExpectClears(SNIPPET("vpcmpistrm xmm1, xmm2, 0"), 1 << 0);
  // The mask has no sign bit set, so nothing is loaded.
  ExpectClears(SNIPPET("vpgatherdd ymm1, [rsi + ymm2], ymm3"), 1 << 1 | 1 << 3);
  ExpectClears(SNIPPET("vzeroupper"), 0xffff);
  ExpectClears(SNIPPET("vzeroall"), 0xffff);
  ExpectClears(SNIPPET("vmovd xmm1, eax; vmovd xmm2, eax; xrstor64 [rsi]; vmovd xmm1, eax"),
               1 << 1);
}

TEST(Zmm, OtherInstructionsDoNot) {
  ExpectClears(SNIPPET("paddd xmm3, xmm4; pcmpistrm xmm1, xmm2, 0"), 0);
  ExpectClears(SNIPPET("vmovdqu [rsi], ymm1; vptest ymm2, ymm3; vpmovmskb eax, ymm4"), 0);
}

}  // namespace
