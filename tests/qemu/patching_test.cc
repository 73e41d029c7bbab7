// SPDX-License-Identifier: GPL-2.0
// One CPU patches code that another is running, as Linux does with its own text.
#include <cpuid.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "machine.h"

namespace {

constexpr size_t kPageSize = 4096;
// MOV EAX, 0 and RET. At this offset the constant is aligned, so a store to it is atomic.
constexpr auto kReturnConstant = std::to_array<uint8_t>({0xb8, 0, 0, 0, 0, 0xc3});
constexpr size_t kPatched = 3;
constexpr size_t kNeighbour = 67;

uint32_t Call(uint8_t* code) { return reinterpret_cast<uint32_t (*)()>(code)(); }

void Serialize() {
  std::array<uint32_t, 4> r = {};
  __cpuid(0, r[0], r[1], r[2], r[3]);
}

// Raises the constant, and after each store says so in `patches`.
void Patch(uint32_t& constant, std::atomic<uint32_t>& patches) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  for (uint32_t n = 1; n < 1000 || std::chrono::steady_clock::now() < end; n++) {
    std::atomic_ref<uint32_t>(constant).store(n);
    patches = n;
    // Pauses of all lengths around that of a translation.
    for (uint32_t spin = n * n % 4099; spin > 0; spin--) asm volatile("");
  }
}

// The parameter says whether other code in the page has run. Only then does QEMU keep watching it.
using Patching = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(, Patching, testing::Bool(), testing::PrintToStringParamName());

TEST_P(Patching, NoOldCodeRunsAfterSerializing) {
  auto* page = static_cast<uint8_t*>(mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE | PROT_EXEC,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(page, MAP_FAILED);
  for (const size_t at : {kPatched, kNeighbour}) std::ranges::copy(kReturnConstant, page + at);
  if (GetParam()) Call(page + kNeighbour);

  std::atomic<uint32_t> patches = 0;
  std::atomic<bool> done = false;
  RunOn(1);
  const std::jthread patcher([&] {
    // It inherits our CPU and priority, so it gets here only once we have left.
    RunOn(1);
    Patch(*reinterpret_cast<uint32_t*>(page + kPatched + 1), patches);
    done = true;
  });
  RunOn(0);

  unsigned stale = 0;
  while (!done) {
    const uint32_t finished = patches;
    Serialize();
    if (Call(page + kPatched) < finished) stale++;
  }
  EXPECT_EQ(stale, 0U);
  EXPECT_EQ(Call(page + kPatched), patches);
}

}  // namespace
