// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The library that the tests' recordings map. None of its code is ever run.
#include <cstdint>

// A function whose second instruction, at offset 1, is the one given.
#define AT_OFFSET_1(name, text)                                     \
  asm(".text\n.globl " #name "\n.type " #name ", @function\n" #name \
      ":\n"                                                         \
      ".intel_syntax noprefix\nnop\n" text "\nret\n.att_syntax\n.size " #name ", . - " #name)

AT_OFFSET_1(product, "vmulps ymm0, ymm1, ymm2");
AT_OFFSET_1(product_in_place, "vmulps ymm0, ymm0, [rax]");
AT_OFFSET_1(product_then_store, "vmulps ymm0, ymm1, ymm2\nvmovups [rax], ymm0");
AT_OFFSET_1(double_sum, "addpd xmm3, xmm4");
AT_OFFSET_1(half_sum, "vaddph xmm0, xmm1, xmm2");
AT_OFFSET_1(scalar_product, "vmulss xmm0, xmm1, xmm2");
AT_OFFSET_1(masked_product, "vmulps zmm0{k1}, zmm17, zmm31");
AT_OFFSET_1(masked_load, "vmaskmovps ymm0, ymm1, [rax]");
AT_OFFSET_1(fused, "vfmadd231ps ymm0, ymm1, ymm2");
AT_OFFSET_1(minimum, "vminps ymm0, ymm1, ymm2");
AT_OFFSET_1(copy, "vmovaps ymm0, ymm1");
AT_OFFSET_1(division, "div ecx");
AT_OFFSET_1(high_byte, "mov [rdi], ah");
AT_OFFSET_1(apx_move, ".byte 0xd5, 0x18, 0x89, 0xc0");
AT_OFFSET_1(caller, "call local_weigh");
AT_OFFSET_1(many_products, ".rept 40000\nvmulps ymm0, ymm1, ymm2\n.endr");
AT_OFFSET_1(many_moves, ".rept 10000\nmov eax, ecx\n.endr");

extern "C" {

double weigh(int32_t count, float scale, const char* name, double bias) {
  return static_cast<float>(count) * scale + bias + name[0];
}
// Called without the PLT.
__attribute__((alias("weigh"), visibility("hidden"))) double local_weigh(int32_t, float,
                                                                         const char*, double);

#ifndef __clang__
__attribute__((optimize("O0")))
#endif
double
unoptimised(double bias, uint8_t level) {
  return bias + level;
}
}

namespace space {
template <typename A, typename B>
A convert(B value) {
  return static_cast<A>(value);
}
template int convert<int, long>(long);
}  // namespace space
