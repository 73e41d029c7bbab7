// SPDX-License-Identifier: GPL-2.0
/* Samples a loop that really executes masked AVX-512 code, on a shadow stack. */
#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES	100
#define NR_LANES	8

static struct perf_event_attr breakpoint(void)
{
	struct perf_event_attr attr = breakpoint_attr((uintptr_t)avx512_merge);

	attr.exclude_kernel = 1;
	return attr;
}

static struct perf_event_attr uprobe(void)
{
	return uprobe_attr(avx512_probed);
}

/* How many of the numbers from 1 to @last have @bit set. */
static u64 count_with_bit(u64 last, unsigned int bit)
{
	u64 half = BIT_ULL(bit), rest = (last + 1) % (2 * half);

	return (last + 1) / (2 * half) * half + (rest > half ? rest - half : 0);
}

/* The last round in which the instruction at @stage was executed. */
static u64 last_round(const struct sample *sample, const struct side *side, const char *stage)
{
	bool pending = ip_within(sample->ip - 1, avx512_start, stage);

	return side_gpr(side, PERF_REG_X86_R8) - pending;
}

static void require_lanes(const struct sample *sample, const struct side *side,
			  const struct state *initial)
{
	u64 masked = last_round(sample, side, avx512_mask);
	u64 zeroed = last_round(sample, side, avx512_zero);
	u64 merged = last_round(sample, side, avx512_merge);
	struct state state = *initial;

	if (masked)
		state.opmask[1] = masked;
	for (unsigned int lane = 0; lane < NR_LANES; lane++) {
		u64 addend = state.vector[3][lane];

		if (zeroed)
			state.vector[20][lane] = zeroed & BIT_ULL(lane) ?
						 state.vector[2][lane] + addend : 0;
		state.vector[4][lane] += addend * count_with_bit(merged, lane);
	}
	require_state(sample, side, &state);
}

static void test_masked_loop(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);
	const struct side *side;
	struct sample sample;
	struct image image;
	struct state state;
	struct event event;
	u64 checked = 0;

	image_fill(&image, &state, 1);
	event_open(&event, &attr);

	while (checked < NR_SAMPLES) {
		image_load(&image);
		work_avx512(source->rounds);
		require(work_ssp, "the loop did not run on a shadow stack");

		while (event_next(&event, &sample)) {
			if (!ip_within(sample.ip, avx512_start, avx512_end))
				continue;
			for_each_side(side, &sample) {
				require_lanes(&sample, side, &state);
				require_eq(side_gpr(side, PERF_REG_X86_SSP), work_ssp - 8);
			}
			checked++;
		}
	}
}

int main(int argc, char **argv)
{
	const struct source observers[] = {
		{ "cpu-clock", sources[SOURCE_CPU_CLOCK].attr, 0, 50000 },
		{ "breakpoint", breakpoint, 0, NR_SAMPLES },
		{ "uprobe", uprobe, sources[SOURCE_UPROBE].needs, NR_SAMPLES },
	};
	const struct source *source;

	for_each_in(source, observers)
		add_test(test_masked_loop, HAS_ZMM | HAS_AVX512BW | HAS_SHSTK | source->needs,
			 source, NULL, "%s: masked AVX-512 on a shadow stack", source->name);
	return run_tests(argc, argv);
}
