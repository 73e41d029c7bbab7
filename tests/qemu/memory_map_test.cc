// SPDX-License-Identifier: GPL-2.0
// One CPU uses a device while another changes the memory map, as Linux does when it sizes PCI BARs.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "machine.h"

namespace {

// The first virtio device of scripts/vm. Its 9p transport has one queue, and this register says so.
constexpr const char* kDeviceMemory = "/sys/bus/pci/devices/0000:00:01.0/resource4";
constexpr size_t kDeviceSize = 4096;
constexpr size_t kQueueCount = 0x12;

// PAM1 of the Q35 host bridge puts RAM or the PCI bus at 0xc0000, which Linux does not use.
constexpr const char* kHostBridge = "/sys/bus/pci/devices/0000:00:00.0/config";
constexpr off_t kPam1 = 0x91;
constexpr unsigned kRemaps = 300;

// Reads a register twice in one instruction, so that QEMU cannot flush its TLB in between.
bool ReadsAlike(const volatile uint16_t* first) {
  const volatile uint16_t* second = first;
  bool alike = false;
  asm volatile("cmpsw" : "=@ccz"(alike), "+S"(first), "+D"(second) : : "memory");
  return alike;
}

void Remap(int bridge) {
  uint8_t before = 0;
  ASSERT_EQ(pread(bridge, &before, 1, kPam1), 1);
  for (unsigned n = 0; n < kRemaps; n++) {
    // The two halves of the range are mapped alike and differently in turn.
    for (const uint8_t setting : {uint8_t{0x03}, uint8_t{0x33}, before}) {
      ASSERT_EQ(pwrite(bridge, &setting, 1, kPam1), 1);
    }
  }
}

TEST(MemoryMap, AnAccessReachesItsDeviceWhileOthersMove) {
  const int bridge = open(kHostBridge, O_RDWR);
  const int device = open(kDeviceMemory, O_RDONLY);
  ASSERT_GE(bridge, 0);
  ASSERT_GE(device, 0);
  void* registers = mmap(nullptr, kDeviceSize, PROT_READ, MAP_SHARED, device, 0);
  ASSERT_NE(registers, MAP_FAILED);
  const auto* queues = static_cast<volatile uint16_t*>(registers) + kQueueCount / sizeof(uint16_t);
  ASSERT_EQ(uint16_t{*queues}, 1);

  std::atomic<bool> done = false;
  RunOn(1);
  const std::jthread remapper([&] {
    // It inherits our CPU and priority, so it gets here only once we have left.
    RunOn(1);
    Remap(bridge);
    done = true;
  });
  RunOn(0);

  unsigned reads = 0;
  unsigned astray = 0;
  for (; !done; reads++) {
    if (!ReadsAlike(queues)) astray++;
  }
  EXPECT_GT(reads, 0U);
  EXPECT_EQ(astray, 0U);
}

}  // namespace
