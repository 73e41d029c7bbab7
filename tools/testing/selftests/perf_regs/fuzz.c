// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: FUZZ_EVENTS=N FUZZ_SEED=S fuzz -D -t 0
 *
 * For a virtual machine only. A worker on each CPU opens random events and
 * groups, controls, reads, maps and closes them, forks and migrates, while a CPU
 * comes and goes. Records must have the layout that their attr implies, counts
 * must be plausible, the kernel must not complain, and sampling must still work.
 *
 * The work comes in rounds, each from a seed of its own. A failure names that
 * seed, and a run that is given it begins with that round.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/random_attr.h"
#include "lib/source.h"
#include "lib/step.h"

#define DEFAULT_EVENTS		500
#define NR_SLOTS		12
#define STEPS_A_ROUND		80
#define HOTPLUG_INTERVAL_US	1500000
#define POLL_US			50000
/* The keepers are absent for the start of each interval, which drifts against hotplug. */
#define KEEPER_INTERVAL_US	3200000
#define KEEPER_ABSENCE_US	200000
/* This is more than any event counts in hours, and far less than a count that has wrapped. */
#define MAX_COUNT		BIT_ULL(46)

struct slot {
	struct event event;
	bool open;
	struct slot *leader;
	pid_t pid;
	int cpu;
	size_t mapped;
	/* Its ring has records of other events, or its group may add branch counters. */
	bool unknown_layout;
};

static struct totals {
	u64 next_seed, tried, opened, samples, exact_samples, hotplugs;
} *totals;

static struct slot slots[NR_SLOTS];
static struct stepping stepping;
static u64 wanted = DEFAULT_EVENTS;
static u64 seed;

static u64 add(u64 *total, u64 amount)
{
	return __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

static void check_sample(const struct slot *slot, const struct perf_event_header *record)
{
	const struct perf_event_attr *attr = &slot->event.attr;
	struct sample sample;

	add(&totals->samples, 1);
	if (record->misc & PERF_RECORD_MISC_EXACT_IP)
		add(&totals->exact_samples, 1);
	if (slot->unknown_layout)
		return;

	sample_parse(&sample, attr, record);
	if (attr->exclude_kernel)
		require((long long)sample.ip >= 0, "exclude_kernel, but the IP is %#llx", sample.ip);
	for (u64 i = 0; i < sample.nr_counts; i++) {
		u64 count = sample.counts[i * sample.count_words];

		require(count < MAX_COUNT, "a sample has the count %#llx", count);
	}
}

static void check_ring(struct slot *slot)
{
	const struct perf_event_attr *attr = &slot->event.attr;
	const struct perf_event_header *record;

	if (!slot->mapped)
		return;
	set_step("FUZZ_SEED=%llu: event %u:%#llx, precise_ip %d, sample_type %#llx, read_format %#llx",
		 seed, attr->type, attr->config, attr->precise_ip, attr->sample_type,
		 attr->read_format);
	/* The number is limited, because a busy event could fill the ring as fast as we read. */
	for (unsigned int i = 0; i < 200 && (record = event_take_record(&slot->event)); i++) {
		require(record->type && record->type < PERF_RECORD_MAX, "a record of type %u",
			record->type);
		if (record->type == PERF_RECORD_SAMPLE)
			check_sample(slot, record);
	}
	set_step("FUZZ_SEED=%llu", seed);
}

static void unmap(struct slot *slot)
{
	check_ring(slot);
	if (slot->mapped)
		must(munmap(slot->event.page, slot->mapped));
	slot->mapped = 0;
}

static void map(struct slot *slot)
{
	size_t size = (1 + (1 << random_below(4))) * getpagesize();

	unmap(slot);
	slot->event.page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, slot->event.fd, 0);
	if (slot->event.page != MAP_FAILED)
		slot->mapped = size;
}

static void close_slot(struct slot *slot)
{
	struct slot *other;

	unmap(slot);
	must(close(slot->event.fd));
	slot->open = false;
	for_each_in(other, slots) {
		if (other->leader == slot)
			other->leader = other;
	}
}

static struct slot *random_open_slot(void)
{
	unsigned int first = random_below(NR_SLOTS);

	for (unsigned int i = 0; i < NR_SLOTS; i++) {
		if (slots[(first + i) % NR_SLOTS].open)
			return &slots[(first + i) % NR_SLOTS];
	}
	return NULL;
}

static int random_cpu(void)
{
	return usable_cpu(random_below(nr_usable_cpus()));
}

static bool is_refusal(int error)
{
	/* x86 gives this for a hybrid PMU whose CPUs are all offline. */
	if (error == ENOMEM)
		return machine_has(HAS_HYBRID);
	return error == EINVAL || error == ENOENT || error == EOPNOTSUPP || error == ENODEV ||
	       error == ENOSPC || error == EBUSY || error == ENODATA || error == ENXIO;
}

static void note_branch_counters(struct slot *slot)
{
	struct slot *other;

	if (slot->leader->unknown_layout)
		slot->unknown_layout = true;
	if (!(slot->event.attr.branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS))
		return;
	for_each_in(other, slots)
		other->unknown_layout |= other->leader == slot->leader;
}

static void open_slot(struct slot *slot)
{
	struct slot *member = one_in(2) ? random_open_slot() : NULL;
	struct slot *leader = member ? member->leader : NULL;
	struct perf_event_attr attr = random_attr(leader ? &leader->event.attr : NULL);

	*slot = (struct slot){ .event.attr = attr, .leader = leader ?: slot, .cpu = -1 };
	if (leader) {
		slot->pid = leader->pid;
		slot->cpu = leader->cpu;
	} else if (attr.inherit || one_in(4)) {
		slot->pid = attr.inherit || one_in(2) ? 0 : -1;
		slot->cpu = random_cpu();
	}

	add(&totals->tried, 1);
	slot->event.fd = syscall(SYS_perf_event_open, &attr, slot->pid, slot->cpu,
				 leader ? leader->event.fd : -1, 0);
	if (slot->event.fd < 0) {
		require(is_refusal(errno), "perf_event_open: %s", strerror(errno));
		return;
	}

	add(&totals->opened, 1);
	slot->open = true;
	note_branch_counters(slot);
	if (attr.sample_period && !one_in(4))
		map(slot);
}

static void check_read(struct slot *slot)
{
	u64 format = slot->event.attr.read_format, words[3 + 3 * NR_SLOTS];
	unsigned int each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	unsigned int times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			     !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	ssize_t size = read(slot->event.fd, words, sizeof(words));
	bool group = format & PERF_FORMAT_GROUP;

	/* A pinned event found no counter, or a child's copy of the group differs. */
	if (!size || (size < 0 && errno == ECHILD))
		return;

	require_eq(size, (group ? 1 + times + words[0] * each : times + each) * sizeof(u64));
	for (u64 i = 0; i < (group ? words[0] : 1); i++) {
		u64 count = words[group ? 1 + times + i * each : 0];

		require(count < MAX_COUNT, "read() gives the count %#llx", count);
	}
}

/* The kernel may refuse any of these. */
static void control(struct slot *slot)
{
	int fd = slot->event.fd, group = one_in(2) ? PERF_IOC_FLAG_GROUP : 0;
	u64 period = random_period(&slot->event.attr);
	struct slot *other = random_open_slot();

	switch (random_below(10)) {
	case 0 ... 3:
		ioctl(fd, PERF_EVENT_IOC_ENABLE, group);
		break;
	case 4:
		ioctl(fd, PERF_EVENT_IOC_DISABLE, group);
		break;
	case 5:
		ioctl(fd, PERF_EVENT_IOC_RESET, group);
		break;
	case 6:
		ioctl(fd, PERF_EVENT_IOC_REFRESH, 1 + random_below(3));
		break;
	case 7:
		ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
		break;
	case 8:
		ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, one_in(2));
		break;
	default:
		unmap(slot);
		if (!ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, other->event.fd)) {
			slot->unknown_layout = true;
			other->unknown_layout = true;
		}
	}
}

/*
 * spin() lets the events sample as they are. Each other workload enables them all
 * and disables them at its end, which takes the kernel longer than the samples do.
 */
static void work(void)
{
	switch (random_below(24)) {
	case 0:
		stepping_run(&stepping, 1 + random_below(20000));
		break;
	case 1:
		work_hold(1 + random_below(3), random_below(32) & ~OP_SLEEP);
		break;
	case 2:
		work_memory(1 + random_below(2000));
		break;
	default:
		spin(2 + random_below(20000));
	}
}

static void migrate(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(random_cpu(), &set);
	/* It may be offline just now. */
	if (sched_setaffinity(0, sizeof(set), &set))
		require_eq(errno, EINVAL);
}

static bool has_inherited_event(void)
{
	struct slot *slot;

	for_each_in(slot, slots) {
		if (slot->open && slot->event.attr.inherit)
			return true;
	}
	return false;
}

/* Parent and child take turns on the CPU, each with its own copy of the events. */
static void fork_and_work(void)
{
	pid_t child = fork();

	/*
	 * The PMU judges the child's copies anew. A hybrid PMU refuses one whose CPU
	 * is offline, and a group may have fitted only while a member was disabled.
	 */
	if (child < 0 && has_inherited_event() && is_refusal(errno))
		return;
	must(child);

	for (unsigned int i = 0; i < 2; i++) {
		spin(5000);
		sched_yield();
	}
	if (!child)
		_exit(0);
	require_success(child);
}

static void step(void)
{
	struct slot *slot = &slots[random_below(NR_SLOTS)];
	unsigned int choice = random_below(100);

	if (!slot->open)
		open_slot(slot);
	else if (choice < 25)
		close_slot(slot);
	else if (choice < 50)
		control(slot);
	else if (choice < 62)
		check_read(slot);
	else if (choice < 68)
		check_ring(slot);
	else if (choice < 70)
		map(slot);
	else if (choice < 74)
		migrate();
	else if (choice < 75)
		fork_and_work();
	else
		work();
}

static __noreturn void run_worker(void)
{
	int log = open_kernel_log();
	struct slot *slot;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	while (add(&totals->opened, 0) < wanted) {
		seed = add(&totals->next_seed, 1);
		set_step("FUZZ_SEED=%llu", seed);
		srandom(seed);
		for (unsigned int i = 0; i < STEPS_A_ROUND; i++)
			step();
		for_each_in(slot, slots) {
			if (slot->open)
				close_slot(slot);
		}
		require(!kernel_complained(log), "the kernel complained in this round");
	}
	_exit(KSFT_PASS);
}

static void require_working(int cpu)
{
	struct perf_event_attr attr;
	enum source_id id;

	set_step("afterwards, on CPU %d", cpu);
	machine_move_to(cpu);
	id = machine_has(HAS_PEBS) ? SOURCE_PEBS_LARGE :
	     machine_has(HAS_PMU) ? SOURCE_COUNTER : SOURCE_CPU_CLOCK;
	attr = source_widest_attr(&sources[id], INTR);
	test_in_step(&attr, 5);
}

/*
 * The first software event of a kind patches the kernel's text, and so does the
 * last one when it goes. Keepers are events of each kind that never run, and that
 * spare the workers most of this.
 */
static void set_keepers(bool present)
{
	static int keepers[PERF_COUNT_SW_DUMMY + 1];
	static bool were_present;

	if (present == were_present)
		return;
	were_present = present;

	for (unsigned int i = 0; i < ARRAY_SIZE(keepers); i++) {
		struct perf_event_attr attr = base_attr(PERF_TYPE_SOFTWARE, i, 0);

		if (present)
			keepers[i] = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
		else
			must(close(keepers[i]));
	}
}

static void test_fuzz(const struct variant *variant)
{
	int running = nr_usable_cpus(), cpu = removable_cpu(), status;
	u64 first_seed = totals->next_seed, waited = 0;

	for (int i = 0; i < running; i++) {
		if (!fork_helper())
			run_worker();
	}

	while (running) {
		if (must(waitpid(-1, &status, WNOHANG))) {
			require(!status, "a worker ended with status %#x", status);
			running--;
			continue;
		}
		usleep(POLL_US);
		waited += POLL_US;
		set_keepers(waited % KEEPER_INTERVAL_US >= KEEPER_ABSENCE_US);
		if (waited % HOTPLUG_INTERVAL_US != 5 * POLL_US)
			continue;

		set_cpu_online(cpu, false);
		set_cpu_online(cpu, true);
		if (++totals->hotplugs % 20 == 0)
			ksft_print_msg("%llu events, up to seed %llu\n", totals->opened,
				       totals->next_seed);
	}
	set_keepers(false);

	ksft_print_msg("seeds %llu-%llu: %llu of %llu events opened, %llu hotplugs\n", first_seed,
		       totals->next_seed - 1, totals->opened, totals->tried, totals->hotplugs);
	ksft_print_msg("%llu samples, of which %llu have an exact IP\n", totals->samples,
		       totals->exact_samples);
	require(wanted < DEFAULT_EVENTS || totals->samples, "no event gave a sample");
	for (int i = 0; i < nr_usable_cpus(); i++)
		require_working(usable_cpu(i));
}

int main(int argc, char **argv)
{
	totals = must(mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	totals->next_seed = parse_number(getenv("FUZZ_SEED") ?: "1");
	if (getenv("FUZZ_EVENTS"))
		wanted = parse_number(getenv("FUZZ_EVENTS"));

	add_simple_test(test_fuzz, HAS_ROOT | HAS_CONSENT | HAS_HOTPLUG | HAS_YMM, "fuzz");
	return run_tests(argc, argv);
}
