/* SPDX-License-Identifier: GPL-2.0 */
/* What exec_loop.S and the test that starts it agree on. */
#ifndef PERF_REGS_EXEC_LOOP_H
#define PERF_REGS_EXEC_LOOP_H

#define FD_GO		100
#define FD_DONE		101
/* Holds a struct image, then the mask for XRSTOR. */
#define FD_IMAGE	102
#define FD_PROGRAM	103

#define IMAGE_SIZE	4096

/* The code fills one page. From this offset on, it runs with the image loaded. */
#define LOADED_OFFSET	0x100

#endif
