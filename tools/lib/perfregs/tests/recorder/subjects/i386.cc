// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A 32-bit program without a C library. XMM3 and the loop's operand hold 1, 2, 3 and 4, and ESI
// holds a mark. It then waits in a loop, and ends with 1 if a wait fails.
namespace {

alignas(16) const int kLanes[] = {1, 2, 3, 4};

int call(int number, int first, int second = 0, int third = 0, int fourth = 0) {
  asm volatile("int $0x80"
               : "+a"(number)
               : "b"(first), "c"(second), "d"(third), "S"(fourth)
               : "memory");
  return number;
}

}  // namespace

extern "C" __attribute__((noinline)) void narrow_loop() {
  int rounds = 200'000'000;
  asm volatile(
      "movdqa %[lanes], %%xmm3\n"
      "0: paddd %[lanes], %%xmm1\n"
      "dec %[rounds]\n"
      "jnz 0b"
      : [rounds] "+c"(rounds)
      : [lanes] "m"(kLanes), "S"(0x600dcafe)
      : "xmm1", "xmm3", "cc");
}

extern "C" [[noreturn]] void _start() {
  enum { kExit = 1, kEpollCreate = 254, kEpollWait = 256 };
  narrow_loop();
  static char event[12];
  const int epoll = call(kEpollCreate, 1);
  int failed = 0;
  for (int n = 0; n < 200; ++n) {
    for (int spin = 0; spin < 1000; ++spin) asm volatile("");
    failed |= call(kEpollWait, epoll, static_cast<int>(reinterpret_cast<long>(event)), 1, 1);
  }
  call(kExit, failed != 0 ? 1 : 0);
  __builtin_unreachable();
}
