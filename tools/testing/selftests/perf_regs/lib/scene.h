/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scene is a process that holds a known state while it takes the kernel
 * through code that moves FPU state around. It plays one round at a time. In
 * between, the test runs on the same CPU with other values in the registers.
 */
#ifndef PERF_REGS_SCENE_H
#define PERF_REGS_SCENE_H

#include "sample.h"

struct scene {
	const char *name;
	u64 needs;
	/* Runs in the scene's process, and does not return. */
	void (*play)(void);
	/* Fails unless the user side of a sample shows what it should. */
	void (*check)(const struct sample *sample);
	/* Kernel functions that it passes through while the state is in flux */
	const char *functions[4];
	/* Whether the registers hold something else at times, while it runs */
	bool displaces_state;
	bool is_32_bit;
};

enum scene_id {
	SCENE_SWITCH, SCENE_KERNEL_FPU, SCENE_SIGNAL, SCENE_EXEC, SCENE_EXEC_32, SCENE_KVM,
	NR_SCENES
};

extern const struct scene scenes[NR_SCENES];

/* The state that the scene's process holds, and the one that the test does. */
extern struct state own_state, foreign_state;

/* /dev/kvm stays open, so a test can call this before it gives up its rights. */
int open_kvm(void);

/* Returns the process, once it holds its state. */
pid_t scene_start(const struct scene *scene);
void scene_round(void);

#endif
