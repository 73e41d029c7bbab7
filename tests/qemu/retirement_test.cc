// SPDX-License-Identifier: GPL-2.0
// Each way in which TCG can leave, cut short or restart a block must count and report exactly.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include "event.h"
#include "machine.h"
#include "snippet.h"

namespace {

constexpr uint64_t kIterations = 300;
constexpr size_t kPage = 4096;

// Runs some instructions, and two more, RDI times.
#define LOOP(text) SNIPPET("8:" text "; dec rdi; jnz 8b")

char* Map(size_t size, int protection = PROT_READ | PROT_WRITE) {
  return static_cast<char*>(mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

// Watching branches or memory changes the translation, so try with each.
void ExpectInstructions(Workload* loop, uint64_t each, void* data = nullptr) {
  RunOn(0);
  constexpr uint64_t kBranches = 0xc4;
  for (const uint64_t other : {kInstructions, kBranches, IsAmd() ? 0x0129 : kLoads}) {
    const Event instructions(Counted(kInstructions));
    const Event sibling(Counted(other), &instructions);
    instructions.Run(loop, kIterations, data);
    EXPECT_EQ(instructions.Count(), (each + 2) * kIterations + kMeasureOverhead) << other;
  }
}

void OnTrapDoNothing() {
  signal(SIGTRAP, reinterpret_cast<sighandler_t>(reinterpret_cast<uintptr_t>(SNIPPET(""))));
}
// That handler's RET, and the C library's MOV and SYSCALL.
constexpr uint64_t kTrapHandler = 3;

TEST(Retirement, InstructionsThatEndInAHelper) {
  ExpectInstructions(LOOP("pause"), 1);
  ExpectInstructions(LOOP("mov eax, 20; int 0x80"), 2);  // getpid()
  OnTrapDoNothing();
  ExpectInstructions(LOOP("int3"), 1 + kTrapHandler);
  ExpectInstructions(LOOP(".byte 0xf1"), 1 + kTrapHandler);  // INT1
}

TEST(Retirement, InterruptShadowAndFarTransfers) {
  ExpectInstructions(LOOP("mov eax, ss; mov ss, eax; nop"), 3);
  ExpectInstructions(LOOP("mov eax, cs; push rax; lea rax, [rip + 1f]; push rax; retfq; 1:"), 5);
}

TEST(Retirement, SingleStepping) {
  OnTrapDoNothing();
  // The four instructions after the first POPF trap.
  ExpectInstructions(
      LOOP("pushfq; or dword ptr [rsp], 0x100; popfq; nop; pushfq; and dword ptr [rsp], ~0x100;"
           "popfq"),
      7 + 4 * kTrapHandler);
}

TEST(Retirement, StringsThatAreEmptyEndEarlyOrAreTooLongForOneBlock) {
  char* data = Map(20 * kPage);
  ExpectInstructions(LOOP("xor ecx, ecx; rep lodsb"), 2, data);
  ExpectInstructions(LOOP("push rdi; mov rdi, rsi; mov ecx, 99; repne cmpsb; pop rdi"), 5, data);
  ExpectInstructions(LOOP("push rsi; mov ecx, 70000; rep lodsb; pop rsi"), 4, data);
}

TEST(Retirement, CodeThatChangesItsOwnBlock) {
  // nop; inc byte ptr [rip + 1]; mov al, 0; ret
  constexpr std::array<uint8_t, 10> kCode = {0x90, 0xfe, 0x05, 1, 0, 0, 0, 0xb0, 0, 0xc3};
  char* code = Map(kPage, PROT_READ | PROT_WRITE | PROT_EXEC);
  std::ranges::copy(kCode, code);
  ExpectInstructions(LOOP("call rsi"), 5, code);
}

TEST(Retirement, AnInstructionAcrossTwoPages) {
  ExpectInstructions(
      LOOP("jmp 1f; .balign 4096; .skip 4092; 1: nop; nop; mov eax, 0x12345678; nop"), 5);
}

TEST(Retirement, AnAtomicThatTcgMustRunAlone) {
  ExpectInstructions(LOOP("nop; lock inc qword ptr [rsi + 4093]; nop"), 3, Map(2 * kPage));
}

TEST(Reporting, ARecordCanFallOnEachInstructionOfALongBlock) {
  constexpr uint64_t kLength = 203;
  constexpr uint64_t kPeriod = 1009;
  RunOn(0);
  Workload* loop = LOOP("xor eax, eax; .rept 200; inc eax; .endr");
  const Event event(Sampled(kInstructions, kPeriod, 2));
  event.Run(loop, kPeriod);

  std::set<uint64_t> positions;
  uint64_t retired = 0;
  for (const Sample& sample : event.Samples()) {
    retired += kPeriod;
    const uint64_t position = (retired - kMeasureLead - 1) % kLength;
    const uint64_t offset = position == kLength - 1 ? 2 * position + 1 : 2 * position;
    ASSERT_EQ(sample.ip, reinterpret_cast<uint64_t>(loop) + offset);
    ASSERT_EQ(sample.registers[PERF_REG_X86_AX], std::min<uint64_t>(position, 200));
    positions.insert(position);
  }
  EXPECT_EQ(positions.size(), kLength);
}

// Checks that each iteration of `loop` makes one access of this kind, at RSI + 64.
void ExpectAccess(uint64_t kind, Workload* loop) {
  constexpr uint64_t kPeriod = 41;
  static char* const data = Map(kPage);
  RunOn(0);
  perf_event_attr attr = Sampled(kind, kPeriod, 2);
  attr.sample_type |= PERF_SAMPLE_ADDR;
  const Event event(attr);
  event.Run(loop, kIterations, data);

  std::vector<uint64_t> offsets;
  for (const Sample& sample : event.Samples()) {
    offsets.push_back(sample.address - reinterpret_cast<uint64_t>(data));
  }
  EXPECT_EQ(offsets, std::vector<uint64_t>(kIterations / kPeriod, 64));
}

TEST(Reporting, AddressesOfLoads) {
  ExpectAccess(kLoads, LOOP("vmovdqu ymm0, [rsi + 64]"));
  ExpectAccess(kLoads, LOOP("add [rsi + 64], eax"));
  ExpectAccess(kLoads, LOOP("lock add [rsi + 64], eax"));
  ExpectAccess(kLoads, LOOP("fld tbyte ptr [rsi + 64]; fstp st(0)"));
  ExpectAccess(kLoads, LOOP("mov rdx, rsi; add rsi, 64; mov ecx, 1; rep lodsb; mov rsi, rdx"));
  ExpectAccess(kLoads, LOOP("vpcmpeqd ymm2, ymm2, ymm2; vpsrld ymm1, ymm2, 28;"
                            "vpgatherdd ymm0, [rsi + 4 * ymm1 + 4], ymm2"));
}

TEST(Reporting, AddressesOfStores) {
  ExpectAccess(kStores, LOOP("vmovdqu [rsi + 64], ymm0; mov eax, [rsi]"));
  ExpectAccess(kStores, LOOP("xchg [rsi + 64], eax"));
  ExpectAccess(kStores, LOOP("mov eax, 2; xor edx, edx; xsavec64 [rsi + 64]"));
  ExpectAccess(kStores, LOOP("vpcmpeqd xmm1, xmm1, xmm1; vpslldq xmm1, xmm1, 8;"
                             "vpmaskmovd [rsi + 56], xmm1, xmm0"));
}

TEST(Svm, AGuestOnlyCounterCountsTheGuest) {
  // mov cx, 1000; 1: dec cx; jnz 1b; hlt
  constexpr std::array<uint8_t, 7> kCode = {0xb9, 0xe8, 0x03, 0x49, 0x75, 0xfd, 0xf4};
  constexpr uint64_t kResetVector = 0xfffffff0;
  RunOn(0);
  char* memory = Map(kPage);
  std::ranges::copy(kCode, memory + kResetVector % kPage);

  const int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
  const kvm_userspace_memory_region region = {.slot = 0,
                                              .flags = 0,
                                              .guest_phys_addr = kResetVector / kPage * kPage,
                                              .memory_size = kPage,
                                              .userspace_addr = reinterpret_cast<uint64_t>(memory)};
  ASSERT_EQ(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), 0) << strerror(errno);
  const int cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
  const auto* run =
      static_cast<const kvm_run*>(mmap(nullptr, sizeof(kvm_run), PROT_READ, MAP_SHARED, cpu, 0));

  perf_event_attr attr = Counted(kInstructions);
  attr.exclude_kernel = 0;
  attr.exclude_guest = 0;
  attr.exclude_host = 1;
  const Event event(attr);
  event.Enable();
  ASSERT_EQ(ioctl(cpu, KVM_RUN, 0), 0) << strerror(errno);
  EXPECT_EQ(run->exit_reason, unsigned{KVM_EXIT_HLT});
  // The HLT is intercepted, and so does not retire.
  EXPECT_EQ(event.Count(), 1 + 2 * 1000U);
}

}  // namespace
