/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the kernel put a key into the vector registers, in kernel_fpu_begin(). */
#ifndef PERF_REGS_CIPHER_H
#define PERF_REGS_CIPHER_H

int cipher_open(void);
/* Leaves the caller's vector registers alone. */
void cipher_encrypt(int cipher);

#endif
