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

// A loop, whose first instruction is at offset 1.
#define LOOP(name, body) AT_OFFSET_1(name, "1:\n" body "\ndec rcx\njnz 1b")

LOOP(scale_loop, "vmovups ymm1, [rsi]\nvmulps ymm0, ymm1, [rdi]\nvmovups [rdi], ymm0\nadd rsi, 32");
LOOP(axpy_loop, "vmovups ymm0, [rsi]\nvfmadd213ps ymm0, ymm1, [rdi]\nvmovups [rdi], ymm0");
LOOP(dot_loop, "vmovups ymm1, [rsi]\nvfmadd231ps ymm0, ymm1, [rdi]");
LOOP(sum_loop, "vmovups ymm1, [rsi]\nvaddps ymm0, ymm0, ymm1");
LOOP(ratio_loop, "vmovups ymm1, [rsi]\nvdivps ymm0, ymm1, [rdx]\nvmovups [rdi], ymm0");
LOOP(quotient_loop, "movsd xmm0, [rsi]\nmovsd xmm1, [rdx]\ndivsd xmm0, xmm1\nmovsd [rdi], xmm0");
LOOP(hidden_loop, "vmulps ymm1, ymm2, [rdi]\nvmovups [rsi], ymm1\nvmovups ymm1, [rdx]");
LOOP(copied_loop, "movaps xmm2, xmm1\nmulps xmm2, xmm3\nmovaps [rdi], xmm2");
LOOP(unrolled_loop, ".rept 200\nvmulps ymm1, ymm2, ymm3\n.endr");
LOOP(guarded_loop, "kortestw k1, k1\njz 2f\nvmulps ymm0, ymm1, ymm2\n2:");
AT_OFFSET_1(while_loop, "jmp 2f\n1:\nmulsd xmm0, [rsi]\n2:\ndec rcx\njnz 1b");
LOOP(forked_loop,
     "vmulps ymm0, ymm2, ymm3\nvmulps ymm1, ymm4, ymm5\ntest eax, eax\njz 2f\n"
     "vmovups ymm1, [rsi]\n2:\nvmovups [rdi], ymm0");
LOOP(calling_loop, "vmulss xmm0, xmm1, xmm2\ncall local_weigh\nnop");
LOOP(outer_loop, "vmulps ymm0, ymm1, ymm2\n2:\nvmulps ymm3, ymm1, ymm2\ndec rdx\njnz 2b");
LOOP(masked_store_loop,
     "vmovups zmm0, [rsi]\nvcmpps k1, zmm0, zmm1, 14\nvsqrtps zmm2, zmm0\nvmovups [rdi]{k1}, zmm2");
LOOP(masked_copy_loop, "vmovups zmm0{k1}, [rsi]\nvmovups [rdi]{k1}, zmm0");
LOOP(blending_loop,
     "vdivps ymm0, ymm1, ymm2\nvblendvps ymm3, ymm4, ymm0, ymm5\nvmovups [rdi], ymm3");
LOOP(scalar_loop, "vmovss xmm0, [rsi]\nvmulss xmm0, xmm0, xmm1\nvmovss [rdi], xmm0");
LOOP(recurrence_loop, "vfmadd213ss xmm0, xmm1, [rdi]\nadd rdi, 4");
LOOP(sse_loop, "movaps xmm0, [rsi]\nmulps xmm0, xmm1\nmovaps [rdi], xmm0");
LOOP(converting_loop,
     "vcvtps2pd ymm0, [rsi]\nvmulpd ymm0, ymm0, ymm1\nvcvtpd2ps xmm0, ymm0\nvmovups [rdi], xmm0");
LOOP(widening_loop, "vcvtps2pd ymm0, [rsi]\nvaddpd ymm1, ymm1, ymm0");
LOOP(dividing_loop, "xor edx, edx\ndiv esi\nadd ebx, eax");
LOOP(x87_loop, "fld tbyte ptr [rsi]\nfmulp");
// Data among the code, and a cold block at the end that jumps back but is no loop.
AT_OFFSET_1(untidy,
            "jmp 1f\n.byte 0x48, 0xb8\n1:\nvmulps ymm0, ymm1, ymm2\njc 3f\n2:\nret\n3:\njmp 2b");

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
