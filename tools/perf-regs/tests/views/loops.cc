// SPDX-License-Identifier: GPL-2.0
// The library that the recordings of the command's tests map. None of its code is ever run. Each
// function has a loop that starts at offset 1, and both builds have the same code at the same
// place.

#define LOOP(text) asm volatile("nop\n1: " text "\ndec %rcx\njnz 1b")

#ifdef SECOND_BUILD
// As if lines had been added above, and the compiler had made a clone.
#line 200
extern "C" void decay() asm("decay.constprop.0");
#endif

extern "C" void decay() {
  LOOP("vmulps %ymm2, %ymm1, %ymm0");  // <b>decays</b>
}

extern "C" void scale() { LOOP("vmulps %ymm4, %ymm3, %ymm0"); }

extern "C" void blend() { LOOP("vmulps %ymm6, %ymm5, %ymm0"); }

extern "C" void hidden() {
  LOOP("vmulps (%rdi), %ymm2, %ymm1\nvmovups %ymm1, (%rsi)\nvmovups (%rdx), %ymm1");
}

extern "C" void count() { LOOP("add %rdx, %rax"); }

extern "C" void outer() { asm volatile("nop\ncall *%rax"); }

namespace space {

__attribute__((always_inline)) inline void step() { LOOP("vmulps %ymm2, %ymm1, %ymm0"); }

template <typename... Types>
void kernel() {
  step();
}
template void kernel<unsigned long long, unsigned short, long double>();

}  // namespace space
