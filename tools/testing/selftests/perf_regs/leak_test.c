// SPDX-License-Identifier: GPL-2.0
/*
 * With exclude_kernel, an unprivileged user sees nothing of the kernel or of
 * another task, even when the interrupt skids into the kernel.
 */
#include <sched.h>

#include "lib/cipher.h"
#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/work.h"

#define IA32_NR_GETPID	20
#define NR_SAMPLES	300
/* The loop has few instructions of its own between system calls. */
#define SHORT_PERIOD	101
#define ALL_GPRS	(R8_TO_R15 | (REG(DS) - 1))

/* Starts a task on our CPU that has its own state loaded whenever it yields. */
static void start_neighbour(void)
{
	struct image image;
	struct state state;

	image_fill(&image, &state, 0xff);
	if (fork_helper())
		return;
	image_load(&image);
	for (;;)
		sched_yield();
}

/* Debian has a level 3, at which only root can open any event. */
static void drop_privileges(void)
{
	if (!geteuid() && atoi(read_file(PARANOID)) <= 2)
		become_nobody();
}

static bool is_kernel_address(u64 value)
{
	/* Small negative numbers are errors, and GPRs that an entry did not save. */
	return value >= 0xff00000000000000 && value < -4095ULL;
}

static void require_no_kernel_address(const struct sample *sample)
{
	for (unsigned int i = 0; i < sample->size / sizeof(u64) - 1; i++)
		require(!is_kernel_address(sample->words[i]), "word %u of a sample is %#llx", i,
			sample->words[i]);
}

static void require_no_leak(const struct sample *sample, const struct state *state)
{
	const struct side *side;

	require_no_kernel_address(sample);
	if (!sample_in_user(sample))
		require_eq(sample->intr.abi, PERF_SAMPLE_REGS_ABI_NONE);

	for_each_side(side, sample) {
		const struct difference *wrong = side_difference(side, state);

		if (wrong)
			fail_sample(sample, side, "%s", wrong->text);
		if (side->abi)
			require_eq(side_gpr(side, PERF_REG_X86_CS) & 3, 3);
	}
}

static void test_leak(const struct variant *variant)
{
	const struct source *source = variant->row;
	bool skid = variant->column;
	struct regset set = widest_regset(source_is_pebs(source) && !skid);
	struct perf_event_attr attr = source->attr();
	u64 complete = 0, skidded = 0;
	struct sample sample;
	struct image image;
	struct state state;
	struct event event;
	int cipher;

	start_neighbour();
	drop_privileges();

	set.gprs |= ALL_GPRS;
	attr_request(&attr, INTR | USER, &set);
	if (skid)
		attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
	if (attr.type == PERF_TYPE_HARDWARE)
		attr.sample_period = SHORT_PERIOD;
	image_fill(&image, &state, 1);
	cipher = cipher_open();
	event_open(&event, &attr);

	set_step("waiting for complete samples, and for some that skidded");
	while (complete < NR_SAMPLES || (source == &sources[SOURCE_COUNTER] && !skidded)) {
		image_load(&image);
		event_enable(&event);
		for (unsigned int i = 0; i < 4; i++)
			cipher_encrypt(cipher);
		work_hold(20, OP_SYSCALL | OP_YIELD);
		work_hold(2, source->ops | OP_YIELD);

		while (event_next(&event, &sample)) {
			require_no_leak(&sample, &state);
			complete += side_is_complete(&sample.user);
			skidded += !sample.intr.abi;
		}
	}
}

/* The kernel's GPRs must also stay out of an event that uses none of the new attr fields. */
static void test_old_mode(const struct variant *variant)
{
	struct perf_event_attr attr = counter_attr(SHORT_PERIOD);
	struct sample sample;
	struct event event;
	u64 skidded = 0;

	drop_privileges();
	attr.sample_type |= INTR;
	attr.sample_regs_intr = ALL_GPRS;
	event_open(&event, &attr);

	set_step("waiting for samples that skidded");
	while (skidded < 10) {
		work_hold(500, OP_SYSCALL);
		while (event_next(&event, &sample)) {
			require_no_leak(&sample, NULL);
			skidded += !sample.intr.abi;
		}
	}
}

/* PEBS records the state after an instruction, and INT has loaded the kernel's SP by then. */
static void test_software_interrupt(const struct variant *variant)
{
	struct perf_event_attr attr = pebs_attr(SHORT_PERIOD, PEBS_LARGE);
	struct sample sample;
	struct event event;
	u64 at_int = 0;

	drop_privileges();
	attr.sample_type |= INTR | USER;
	attr.sample_regs_intr = REG(SP);
	attr.sample_regs_user = REG(SP);
	event_open(&event, &attr);

	set_step("waiting for samples of the INT");
	while (at_int < 10) {
		event_enable(&event);
		for (unsigned int i = 0; i < 1000; i++)
			asm volatile("mov %0, %%eax; int $0x80" : : "i" (IA32_NR_GETPID)
				     : "ax", "r8", "r9", "r10", "r11");
		event_disable(&event);

		while (event_next(&event, &sample)) {
			require_no_kernel_address(&sample);
			at_int += !memcmp((const void *)sample.ip, "\xcd\x80", 2);
		}
	}
}

int main(int argc, char **argv)
{
	static const enum source_id ids[] = {
		SOURCE_PAGE_FAULTS, SOURCE_COUNTER, SOURCE_PEBS_SINGLE, SOURCE_PEBS_NO_RELOAD,
	};
	const enum source_id *id;

	for_each_in(id, ids)
		add_test(test_leak, HAS_AESNI | sources[*id].needs, &sources[*id], NULL,
			 "%s: only our own registers", sources[*id].name);
	add_test(test_leak, HAS_AESNI | HAS_ADAPTIVE | HAS_FLAGS, &sources[SOURCE_PEBS_SINGLE],
		 "skid", "pebs with allow-skid: only our own registers");
	add_simple_test(test_old_mode, HAS_PMU, "counter: no kernel GPRs in the old mode");
	add_simple_test(test_software_interrupt, HAS_PEBS | HAS_IA32,
			"pebs: no kernel SP after a software interrupt");
	return run_tests(argc, argv);
}
