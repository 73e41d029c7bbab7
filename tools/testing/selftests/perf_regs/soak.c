// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: SOAK_SAMPLES=N soak -D -t 0
 *
 * Two workers for each CPU sample themselves with concurrent events, while they
 * take signals, migrate, and a CPU comes and goes. Every value must be right,
 * and each event's samples and reported losses must match its count.
 */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/random_attr.h"
#include "lib/source.h"
#include "lib/step.h"

#define DEFAULT_SAMPLES		20000
#define NR_EVENTS		4
#define SHORT_PERIOD		307
#define PERIODS_A_RUN		80
/* How long a worker keeps one choice of events */
#define RUNS_A_SESSION		20
#define SIGNAL_INTERVAL_US	20000
#define HOTPLUG_INTERVAL_S	4
#define OFFLINE_US		100000

static struct totals {
	u64 samples, checked, lost, periods, signals, hotplugs;
} *totals;

static struct state handler_state;
static u64 wanted = DEFAULT_SAMPLES;

static u64 add(u64 *total, u64 amount)
{
	return __atomic_add_fetch(total, amount, __ATOMIC_RELAXED);
}

static bool finished(void)
{
	return add(&totals->checked, 0) >= wanted;
}

static void open_random_event(struct event *event)
{
	/* Mostly batched, which costs least for each sample */
	static const enum source_id ids[] = {
		SOURCE_PEBS_LARGE, SOURCE_PEBS_LARGE, SOURCE_PEBS_LARGE, SOURCE_PEBS_LARGE,
		SOURCE_PEBS_LARGE, SOURCE_PEBS_SINGLE, SOURCE_PEBS_NO_RELOAD, SOURCE_COUNTER,
	};
	const struct source *source = &sources[ids[random_below(ARRAY_SIZE(ids))]];
	struct perf_event_attr attr = source->attr();
	struct regset set;

	do
		set = regsets[random_below(NR_REGSETS)];
	while (!machine_has(source_needs(source, &set)));
	if (!random_below(4))
		set = widest_regset(source_is_pebs(source));
	set.gprs |= REG(R8);

	attr.sample_period = SHORT_PERIOD + random_below(4) * random_below(100);
	attr.read_format = PERF_FORMAT_LOST;
	if (attr.precise_ip)
		attr.precise_ip = 1 + random_below(2);
	attr_request(&attr, all_sides[random_below(ARRAY_SIZE(all_sides))], &set);
	if (random_below(2))
		attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_NARROW;
	event_open(event, &attr);
}

static void check_samples(struct stepping *stepping, struct event *event)
{
	u64 checked = 0, in_handler = 0;
	pid_t self = getpid();
	const struct side *side;
	struct sample sample;

	while (event_next(event, &sample)) {
		require_eq(sample.tid, self);
		if (stepping_covers(stepping, &sample)) {
			require_sample_in_step(stepping, &sample);
			checked++;
		} else if (ip_within(sample.ip, handler_loaded, handler_end) &&
			   !sample_follows_syscall(&sample)) {
			for_each_side(side, &sample)
				require_state(&sample, side, &handler_state);
			in_handler++;
		}
	}
	add(&totals->checked, checked + in_handler);
	add(&totals->signals, in_handler);
}

static void migrate(void)
{
	int cpu = usable_cpu(random_below(nr_usable_cpus()));
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	/* It may be offline just now. */
	if (sched_setaffinity(0, sizeof(set), &set))
		require_eq(errno, EINVAL);
}

static void run_session(void)
{
	struct event events[NR_EVENTS], *event;
	struct stepping stepping;

	for_each_in(event, events)
		open_random_event(event);

	for (unsigned int run = 0; run < RUNS_A_SESSION && !finished(); run++) {
		stepping_init(&stepping, &steppers[random_below(NR_STEPPERS)], random());
		if (!random_below(4))
			migrate();
		stepping_run(&stepping, PERIODS_A_RUN * SHORT_PERIOD);
		for_each_in(event, events)
			check_samples(&stepping, event);
	}

	for_each_in(event, events) {
		/*
		 * A ring reports losses only with its next record, and no more
		 * records will come.
		 */
		event->lost_in_ring = event_lost(event);
		require_accounted(event);
		add(&totals->samples, event->samples);
		add(&totals->lost, event->lost_by_pmu + event->lost_in_ring);
		add(&totals->periods, event_count(event) / event->attr.sample_period);
		event_close(event);
	}
}

static __noreturn void work(unsigned int number)
{
	const struct timeval interval = { .tv_usec = SIGNAL_INTERVAL_US };
	struct itimerval timer = { interval, interval };
	static struct image image;

	set_step("worker %u", number);
	srandom(number + 1);
	image_fill(&image, &handler_state, 0x80 + number);
	catch_with_image(SIGALRM, &image);
	must(setitimer(ITIMER_REAL, &timer, NULL));

	while (!finished())
		run_session();
	_exit(KSFT_PASS);
}

static void test_soak(const struct variant *variant)
{
	int running = 2 * nr_usable_cpus(), cpu = removable_cpu(), status;

	totals = must(mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	for (int i = 0; i < running; i++) {
		if (!fork_helper())
			work(i);
	}

	while (running) {
		if (must(waitpid(-1, &status, WNOHANG))) {
			require(!status, "a worker ended with status %#x", status);
			running--;
			continue;
		}
		set_cpu_online(cpu, false);
		usleep(OFFLINE_US);
		set_cpu_online(cpu, true);
		sleep(HOTPLUG_INTERVAL_S);
		if (++totals->hotplugs % 15 == 0)
			ksft_print_msg("%llu samples checked\n", totals->checked);
	}

	ksft_print_msg("%llu samples and %llu lost, for %llu periods\n", totals->samples,
		       totals->lost, totals->periods);
	ksft_print_msg("%llu checked, %llu of them in signal handlers; %llu hotplugs\n",
		       totals->checked, totals->signals, totals->hotplugs);
}

int main(int argc, char **argv)
{
	const char *samples = getenv("SOAK_SAMPLES");

	if (samples)
		wanted = parse_number(samples);
	add_simple_test(test_soak, HAS_ROOT | HAS_CONSENT | HAS_PEBS | HAS_AVX2 | HAS_HOTPLUG,
			"soak");
	return run_tests(argc, argv);
}
