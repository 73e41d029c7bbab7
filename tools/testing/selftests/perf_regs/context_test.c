// SPDX-License-Identifier: GPL-2.0
/* The user side is the task's own, wherever in the kernel the sample lands. */
#include <sched.h>
#include <sys/ioctl.h>

#include "lib/cipher.h"
#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/scene.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES	500
/* Shorter than the delay of an interrupt, so that records pile up before it. */
#define TINY_PERIOD	17

struct tally {
	u64 samples, complete, displaced;
};

static struct perf_event_attr observer_attr(const struct source *source)
{
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);

	attr.exclude_kernel = 0;
	attr.sample_regs_user |= REG(IP);
	/* The scenes expect the state from before the instruction at the IP. */
	attr.precise_ip = source_is_pebs(source);
	attr_add_mxcsr(&attr);
	return attr;
}

/* A task's own events are off for part of a context switch; a CPU's are not. */
static void open_on_cpu(struct event *event, const struct perf_event_attr *attr)
{
	event_open_on(event, attr, -1, sched_getcpu(), NULL);
	event_enable(event);
}

static void check_samples(struct event *event, const struct scene *scene, pid_t pid,
			  struct tally *tally)
{
	u64 abi = scene->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	struct sample sample;

	while (event_next(event, &sample)) {
		if (sample.tid != (u32)pid)
			continue;
		tally->samples++;
		if (!side_is_complete(&sample.user) && !sample_in_user(&sample))
			continue;

		scene->check(&sample);
		require_eq(sample.user.abi, abi | PERF_SAMPLE_REGS_ABI_SIMD);
		tally->complete++;
		tally->displaced += side_is_complete(&sample.intr) &&
				    side_difference(&sample.intr, &own_state) &&
				    side_difference(&sample.intr, &foreign_state);
	}
}

static void test_sampled(const struct variant *variant)
{
	const struct scene *scene = variant->row;
	struct perf_event_attr attr = observer_attr(variant->column);
	u64 wanted = attr.type == PERF_TYPE_HARDWARE ? NR_SAMPLES : NR_SAMPLES / 5;
	pid_t pid = scene_start(scene);
	struct tally tally = {};
	struct event event;

	set_step("waiting for samples, and for the intr side to differ from the user side");
	open_on_cpu(&event, &attr);
	while (tally.samples < wanted || (scene->displaces_state && !tally.displaced)) {
		event_enable(&event);
		scene_round();
		event_disable(&event);
		check_samples(&event, scene, pid, &tally);
	}
	require(tally.complete >= tally.samples * 3 / 4, "only %llu of %llu user sides were there",
		tally.complete, tally.samples);
}

static void find_function(const char *name, u64 *start, u64 *end)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[1024];
	size_t length = strlen(name);

	require(symbols, "/proc/kallsyms: %s", strerror(errno));
	*start = 0;
	*end = 0;
	while (*end <= *start && fgets(line, sizeof(line), symbols)) {
		/* Sixteen digits, a space, the type, a space and the name */
		if (*start)
			*end = strtoull(line, NULL, 16);
		else if (!strncmp(line + 19, name, length) && strchr("\t\n", line[19 + length]))
			*start = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	require(*start && *end > *start, "/proc/kallsyms has no address for %s", name);
}

/* Some races are only a few instructions wide, so put a breakpoint on every byte in turn. */
static void test_swept(const struct variant *variant)
{
	const struct scene *scene = variant->row;
	const char *function = variant->column;
	struct regset set = widest_regset(false);
	pid_t pid = scene_start(scene);
	struct perf_event_attr attr;
	struct tally tally = {};
	struct event event;
	u64 start, end;

	find_function(function, &start, &end);
	attr = breakpoint_attr(start);
	attr_request(&attr, INTR | USER, &set);
	attr_add_mxcsr(&attr);
	attr.sample_regs_user |= REG(IP);
	attr.disabled = 0;
	open_on_cpu(&event, &attr);

	for (; attr.bp_addr < end; attr.bp_addr++) {
		set_step("%s+%#llx", function, attr.bp_addr - start);
		must(ioctl(event.fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr));
		scene_round();
		check_samples(&event, scene, pid, &tally);
	}
	require(tally.complete >= 3, "only %llu of %llu user sides were there", tally.complete,
		tally.samples);
}

/*
 * A scene's state is constant, so it cannot reveal a stale copy. This test
 * changes the state each round.
 */
static void test_swept_changing(const struct variant *variant)
{
	struct regset set = widest_regset(false);
	int cipher = cipher_open();
	struct perf_event_attr attr;
	struct sample sample;
	struct image image;
	struct state state;
	struct event event;
	u64 start, end;

	find_function("kernel_fpu_begin_mask", &start, &end);
	attr = breakpoint_attr(start);
	attr_request(&attr, USER, &set);
	attr_add_mxcsr(&attr);
	event_open(&event, &attr);

	for (; attr.bp_addr < end; attr.bp_addr++) {
		set_step("kernel_fpu_begin_mask+%#llx", attr.bp_addr - start);
		must(ioctl(event.fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr));
		image_fill(&image, &state, attr.bp_addr);
		image_load(&image);
		event_enable(&event);
		cipher_encrypt(cipher);
		event_disable(&event);
		while (event_next(&event, &sample))
			require_state(&sample, &sample.user, &state);
	}
	require(event.samples >= 3, "only %llu samples", event.samples);
}

/* If one interrupt drains several records from the kernel, only the last may get a user side. */
static void test_piled_up(const struct variant *variant)
{
	const struct scene *scene = &scenes[SCENE_KERNEL_FPU];
	struct perf_event_attr attr = observer_attr(&sources[SOURCE_PEBS_KERNEL]);
	pid_t pid = scene_start(scene);
	struct tally tally = {};
	struct event event;

	attr.sample_period = TINY_PERIOD;
	attr.exclude_user = 1;
	event_open_on(&event, &attr, pid, -1, NULL);
	while (!tally.complete || tally.complete == tally.samples) {
		/*
		 * The handler alone exceeds the period, so the scene goes on only
		 * if the samples are limited.
		 */
		must(ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 10));
		scene_round();
		event_disable(&event);
		check_samples(&event, scene, pid, &tally);
	}
}

static void test_kernel_thread(const struct variant *variant)
{
	struct perf_event_attr attr = observer_attr(variant->row);
	struct sample sample;
	struct event event;
	u64 seen = 0;

	open_on_cpu(&event, &attr);
	while (seen < 10) {
		usleep(1000);
		event_disable(&event);
		while (event_next(&event, &sample)) {
			/* The idle task */
			if (sample.tid)
				continue;
			require_eq(sample.user.abi, PERF_SAMPLE_REGS_ABI_NONE);
			require(side_is_complete(&sample.intr), "no intr side in the idle task");
			if (attr.precise_ip)
				require_gpr(&sample, &sample.intr, PERF_REG_X86_SSP, 0);
			seen++;
		}
		event_enable(&event);
	}
}

int main(int argc, char **argv)
{
	static const enum source_id observers[] = {
		SOURCE_CPU_CLOCK, SOURCE_KERNEL_COUNTER, SOURCE_PEBS_KERNEL,
	};
	const enum source_id *observer;
	const struct scene *scene;

	for_each_in(observer, observers) {
		const struct source *source = &sources[*observer];

		for_each_in(scene, scenes) {
			/* KVM turns PEBS off around a guest. */
			if (scene == &scenes[SCENE_KVM] && source_is_pebs(source))
				continue;
			add_test(test_sampled, HAS_ROOT | scene->needs | source->needs,
				 scene, source, "%s: %s", source->name, scene->name);
		}
		add_test(test_kernel_thread, HAS_ROOT | source->needs, source, NULL,
			 "%s: a kernel thread has no user side", source->name);
	}

	add_simple_test(test_piled_up, HAS_ROOT | HAS_PEBS | HAS_AESNI,
			"pebs with kernel: earlier records have no user side");

	for_each_in(scene, scenes) {
		for (const char * const *function = scene->functions; *function; function++)
			add_test(test_swept, HAS_ROOT | scene->needs, scene, *function,
				 "sweep: %s, at each instruction of %s", scene->name, *function);
	}
	add_simple_test(test_swept_changing, HAS_ROOT | HAS_AESNI,
			"sweep: a new state at each instruction of kernel_fpu_begin_mask");
	return run_tests(argc, argv);
}
