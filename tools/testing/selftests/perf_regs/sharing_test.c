// SPDX-License-Identifier: GPL-2.0
/* Events must not disturb each other when they fire together, nest, or run a BPF program. */
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <linux/bpf.h>

#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES	50

#define INSN(code, dst, src, off, imm)	((struct bpf_insn){ code, dst, src, off, imm })
#define MOV_IMM(dst, imm)	INSN(BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, imm)
#define MOV_REG(dst, src)	INSN(BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0)
#define ADD_IMM(dst, imm)	INSN(BPF_ALU64 | BPF_ADD | BPF_K, dst, 0, 0, imm)
#define PUSH_IMM(imm)		INSN(BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -8, imm)
#define LOAD_MAP(dst, fd)	INSN(BPF_LD | BPF_DW | BPF_IMM, dst, BPF_PSEUDO_MAP_FD, 0, fd)
#define UPPER_HALF(imm)		INSN(0, 0, 0, 0, imm)
#define CALL(helper)		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT			INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* One page fault hands the same sample data to all of these. */
static void test_different_widths(const struct variant *variant)
{
	const struct source *source = &sources[SOURCE_PAGE_FAULTS];
	struct event events[NR_REGSETS + 1];
	unsigned int nr_events = 0;
	struct perf_event_attr attr;
	struct image image;
	struct state state;

	for (unsigned int i = 0; i < NR_REGSETS; i++) {
		if (!machine_has(regset_needs(&regsets[i])))
			continue;
		attr = source->attr();
		attr_request(&attr, all_sides[(i + 2) % ARRAY_SIZE(all_sides)], &regsets[i]);
		event_open(&events[nr_events++], &attr);

		if (i == SET_XMM) {
			attr.sample_simd_regs_enabled = 0;
			event_open(&events[nr_events++], &attr);
		}
	}

	image_fill(&image, &state, 1);
	provoke(source, &image);
	for (unsigned int i = 0; i < nr_events; i++) {
		set_step("event %u", i);
		require_held(&events[i], &state);
		require(events[i].samples >= source->rounds, "%llu samples", events[i].samples);
	}
}

/* Interrupts and NMIs arrive while a probe's or a fault's sample is being written. */
static void test_nested(const struct variant *variant)
{
	static const enum source_id ids[] = {
		SOURCE_KERNEL_COUNTER, SOURCE_CPU_CLOCK, SOURCE_PAGE_FAULTS, SOURCE_TRACEPOINT,
		SOURCE_KPROBE, SOURCE_BREAKPOINT, SOURCE_WATCHPOINT,
	};
	struct event events[ARRAY_SIZE(ids)];
	struct image image;
	struct state state;
	struct event *event;

	for_each_in(event, events) {
		struct perf_event_attr attr = source_widest_attr(&sources[ids[event - events]],
								 INTR | USER);

		attr.exclude_kernel = 0;
		event_open(event, &attr);
	}

	for (u8 seed = 0; events[0].samples < 10 * NR_SAMPLES; seed++) {
		image_fill(&image, &state, seed);
		image_load(&image);
		work_hold(2, OP_SYSCALL | OP_FAULT);
		for_each_in(event, events) {
			set_step("%s", sources[ids[event - events]].name);
			require_held(event, &state);
		}
	}
	for_each_in(event, events)
		require(event->unconfirmed <= event->samples / 2, "%s: %llu sides of %llu samples",
			sources[ids[event - events]].name, event->unconfirmed, event->samples);
}

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return must(syscall(SYS_bpf, command, attr, sizeof(*attr)));
}

/* The program writes a sample to @output, and lets its own event take its sample too. */
static int load_program(const struct event *output)
{
	union bpf_attr create = {
		.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
		.key_size = sizeof(int),
		.value_size = sizeof(int),
		.max_entries = 1,
	};
	int map = bpf(BPF_MAP_CREATE, &create), key = 0;
	const struct bpf_insn program[] = {
		LOAD_MAP(BPF_REG_2, map),
		UPPER_HALF(0),
		MOV_IMM(BPF_REG_3, 0),
		PUSH_IMM(0),
		MOV_REG(BPF_REG_4, BPF_REG_10),
		ADD_IMM(BPF_REG_4, -8),
		MOV_IMM(BPF_REG_5, 8),
		CALL(perf_event_output),
		MOV_IMM(BPF_REG_0, 1),
		EXIT,
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&output->fd;
	bpf(BPF_MAP_UPDATE_ELEM, &attr);

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t)"GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

static void test_bpf(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, 1);
	struct regset set = widest_regset(false);
	struct event event, output;
	const struct side *side;
	struct sample sample;
	struct state state;

	attr_request(&attr, INTR | USER, &set);
	event_open(&output, &attr);
	attr = source_widest_attr(source, INTR | USER);
	event_open(&event, &attr);
	must(ioctl(event.fd, PERF_EVENT_IOC_SET_BPF, load_program(&output)));

	state_fill(&state, 1);
	sample_held(&event, source, &state, NR_SAMPLES);

	/* The program's own samples have the right values, or none. */
	while (event_next(&output, &sample)) {
		for_each_side(side, &sample) {
			if (side_is_complete(side) && sample_in_user(&sample))
				require_state(&sample, side, &state);
		}
	}
	require(output.samples >= NR_SAMPLES / 2, "the program wrote %llu samples", output.samples);
}

/* The parser fails a sample whose size was worked out for another number of members. */
static void test_regrouping(const struct variant *variant)
{
	struct perf_event_attr attr = sources[SOURCE_KERNEL_COUNTER].attr();
	struct perf_event_attr member = base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	struct event leader, sibling;
	struct sample sample;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	event_open(&leader, &attr);
	event_enable(&leader);

	/* An interrupt has to hit a few dozen instructions, so move it a little each time. */
	for (unsigned int round = 0; round < 3000; round++) {
		int fd = must(syscall(SYS_perf_event_open, &member, 0, -1, leader.fd, 0));

		spin(2 + round % 200);
		close(fd);
		while (event_next(&leader, &sample))
			require(sample.nr_counts == 1 || sample.nr_counts == 2, "%llu counts",
				(u64)sample.nr_counts);
	}
	require(leader.samples >= NR_SAMPLES, "only %llu samples", leader.samples);

	set_step("after the leader is closed");
	event_open_on(&sibling, &attr, 0, -1, &leader);
	event_close(&leader);
	event_enable(&sibling);
	while (!event_next(&sibling, &sample))
		spin(PERIOD);
	require_eq(sample.nr_counts, 1);
}

int main(int argc, char **argv)
{
	static const enum source_id ids[] = {
		SOURCE_CPU_CLOCK, SOURCE_PAGE_FAULTS, SOURCE_BREAKPOINT, SOURCE_COUNTER,
		SOURCE_PEBS_SINGLE,
	};
	const enum source_id *id;

	add_simple_test(test_different_widths, 0, "page-faults: events of different widths");
	add_simple_test(test_nested, HAS_ROOT | HAS_PMU | HAS_TRACEFS | HAS_KPROBE,
			"samples nest in each other");
	add_simple_test(test_regrouping, sources[SOURCE_KERNEL_COUNTER].needs,
			"a group changes while it is sampled");
	for_each_in(id, ids)
		add_test(test_bpf, HAS_ROOT | HAS_BPF | sources[*id].needs, &sources[*id], NULL,
			 "%s: with a BPF program", sources[*id].name);
	return run_tests(argc, argv);
}
