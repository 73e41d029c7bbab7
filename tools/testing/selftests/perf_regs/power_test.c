// SPDX-License-Identifier: GPL-2.0
/* Sampling survives CPU hotplug, suspend and failed allocations. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/step.h"

#define NR_SAMPLES	50

#define MSR_FIXED_CTRL	0x38d
#define FIXED_1_USER	0x20
#define MSR_GP0_CFG_C	0x1903
#define MSR_FX0_CFG_C	0x1983
#define CFG_C_ENABLE	BIT_ULL(63)

/* Moves to the CPU that will go offline. */
static int take_removable_cpu(void)
{
	int cpu = removable_cpu();

	machine_move_to(cpu);
	return cpu;
}

static void leave_cpu(int cpu)
{
	pin_to(usable_cpu(usable_cpu(0) == cpu));
}

static void replug(int cpu)
{
	leave_cpu(cpu);
	set_cpu_online(cpu, false);
	set_cpu_online(cpu, true);
	pin_to(cpu);
}

/* Goes through every step of a suspend to RAM but the last, which is the firmware's. */
static void suspend(int cpu)
{
	require(write_file("/sys/power/state", "mem"), "suspending: %s", strerror(errno));
	pin_to(cpu);
}

static void prepare_suspend(void)
{
	override_setting("/sys/power/mem_sleep", "deep");
	override_setting("/sys/power/pm_test", "core");
	override_setting("/sys/module/suspend/parameters/pm_test_delay", "0");
}

/*
 * The same event is programmed again afterwards, so a copy of an MSR that the
 * driver kept would hide that the MSR was reset.
 */
static void sample_around(const struct source *source, int cpu, void (*interruption)(int cpu))
{
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);
	struct stepping stepping;
	struct event events[2];

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	event_open(&events[0], &attr);
	sample_in_step(&stepping, events, 1, NR_SAMPLES);

	for (unsigned int turn = 0; turn < 2; turn++) {
		set_step("turn %u", turn);
		/* The second time, with records waiting in the CPU's buffer. */
		if (turn) {
			event_open_on(&events[1], &attr, -1, cpu, NULL);
			event_enable(&events[1]);
			event_enable(&events[0]);
		}
		interruption(cpu);
		event_disable(&events[0]);
		require_in_step(&stepping, &events[0]);

		/* Sampling must work at once, and not only after a drain has rewritten the MSRs. */
		if (attr.precise_ip) {
			stepping_run(&stepping, 20 * attr.sample_period);
			require(require_in_step(&stepping, &events[0]) > 10, "samples are missing");
		}
		sample_in_step(&stepping, events, 1, NR_SAMPLES);
	}

	set_step("with new events");
	event_close(&events[0]);
	event_close(&events[1]);
	event_open_on(&events[0], &attr, -1, cpu, NULL);
	sample_in_step(&stepping, events, 1, NR_SAMPLES);
}

static void test_hotplug(const struct variant *variant)
{
	sample_around(variant->row, take_removable_cpu(), replug);
}

/* The CPU's events stay detached, so a new sibling would outlive its leader unnoticed. */
static void test_detached_leader(const struct variant *variant)
{
	struct perf_event_attr attr = base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	int cpu = take_removable_cpu();
	struct event leader, sibling;

	event_open_on(&leader, &attr, -1, cpu, NULL);
	event_open_on(&sibling, &attr, -1, cpu, &leader);
	replug(cpu);
	require(syscall(SYS_perf_event_open, &attr, -1, cpu, leader.fd, 0) < 0,
		"the sibling was accepted");
	require_eq(errno, ENODEV);
}

/* A CPU is offline when the first event makes the driver allocate its buffers. */
static void test_late_cpu(const struct variant *variant)
{
	int cpu = take_removable_cpu();
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR | USER);
	struct stepping stepping;
	struct event event;
	char online[64];

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	leave_cpu(cpu);
	/* The harness undoes a setting, so a failure does not leave the CPU offline. */
	snprintf(online, sizeof(online), "/sys/devices/system/cpu/cpu%d/online", cpu);
	override_setting(online, "0");
	event_open(&event, &attr);
	set_cpu_online(cpu, true);
	pin_to(cpu);
	sample_in_step(&stepping, &event, 1, NR_SAMPLES);
}

/*
 * A kernel that crashes leaves PEBS enabled. The next kernel must clear that
 * when it starts a CPU.
 */
static void test_inherited_msrs(const struct variant *variant)
{
	int cpu = take_removable_cpu();

	write_msr(MSR_GP0_CFG_C, CFG_C_ENABLE);
	write_msr(MSR_FX0_CFG_C, CFG_C_ENABLE);
	replug(cpu);
	require_eq(read_msr(MSR_GP0_CFG_C), 0);
	require_eq(read_msr(MSR_FX0_CFG_C), 0);
}

/* The driver writes this MSR only if its own copy changes, so the two must agree. */
static void test_fixed_control(const struct variant *variant)
{
	int cpu = take_removable_cpu();
	u64 before = read_msr(MSR_FIXED_CTRL);

	write_msr(MSR_FIXED_CTRL, before ^ FIXED_1_USER);
	replug(cpu);
	require_eq(read_msr(MSR_FIXED_CTRL), before);
}

static void test_suspend(const struct variant *variant)
{
	int cpu = variant->column ? take_removable_cpu() : usable_cpu(0);

	machine_move_to(cpu);
	prepare_suspend();
	sample_around(variant->row, cpu, suspend);
}

static int fail_nth_fd;

static void fail_allocation(unsigned int nth)
{
	char text[16];

	must(write(fail_nth_fd, text, snprintf(text, sizeof(text), "%u", nth)));
}

/* Also disarms the fault. */
static bool allocation_failed(void)
{
	char left[16] = "";

	must(pread(fail_nth_fd, left, sizeof(left) - 1, 0));
	fail_allocation(0);
	return !parse_number(left);
}

static void prepare_faults(void)
{
	override_setting("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	override_setting("/sys/kernel/debug/failslab/verbose", "0");
	override_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	override_setting("/sys/kernel/debug/fail_page_alloc/min-order", "0");
	override_setting("/sys/kernel/debug/fail_page_alloc/verbose", "0");
	fail_nth_fd = must(open("/proc/thread-self/fail-nth", O_RDWR));
}

/* Each allocation in turn: the open fails cleanly, and the next one works. */
static void test_failed_open(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR | USER);
	unsigned int refused = 0;
	bool injected = true;

	prepare_faults();
	for (unsigned int nth = 1; injected; nth++) {
		int fd, error;

		set_step("allocation %u", nth);
		fail_allocation(nth);
		fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
		error = errno;
		injected = allocation_failed();

		if (fd >= 0) {
			close(fd);
		} else {
			/* Without its buffers, the driver denies that it has PEBS. */
			bool no_pebs = attr.precise_ip && error == EOPNOTSUPP;

			require(injected && (error == ENOMEM || no_pebs),
				"the open failed with '%s'", strerror(error));
			refused++;
		}
		test_held(&attr, variant->row, 1);
	}
	require(refused, "no allocation could be made to fail");
}

int main(int argc, char **argv)
{
	static const enum source_id ids[] = {
		SOURCE_CPU_CLOCK, SOURCE_COUNTER, SOURCE_PEBS_LARGE, SOURCE_PEBS_SINGLE,
	};
	const enum source_id *id;

	for_each_in(id, ids) {
		const struct source *source = &sources[*id];
		u64 needs = HAS_ROOT | HAS_CONSENT | HAS_YMM | source->needs;

		add_test(test_hotplug, needs | HAS_HOTPLUG, source, NULL,
			 "hotplug: %s, offline and online", source->name);
		add_test(test_late_cpu, needs | HAS_HOTPLUG, source, NULL,
			 "hotplug: %s, a CPU that comes after the event", source->name);
		add_test(test_suspend, needs | HAS_PM_TEST, source, NULL,
			 "suspend: %s, on the boot CPU", source->name);
		add_test(test_suspend, needs | HAS_PM_TEST | HAS_HOTPLUG, source, "other",
			 "suspend: %s, on another CPU", source->name);
		add_test(test_failed_open, needs | HAS_FAIL_NTH, source, NULL,
			 "no memory: %s", source->name);
	}
	add_simple_test(test_detached_leader, HAS_ROOT | HAS_CONSENT | HAS_HOTPLUG,
			"hotplug: a leader from before takes no new sibling");
	add_simple_test(test_inherited_msrs,
			HAS_ROOT | HAS_CONSENT | HAS_HOTPLUG | HAS_MSR | HAS_ARCH_PEBS,
			"kexec: a CPU that starts with PEBS enabled");
	add_simple_test(test_fixed_control,
			HAS_ROOT | HAS_CONSENT | HAS_HOTPLUG | HAS_MSR | HAS_ARCH_PEBS,
			"kexec: a CPU that starts with a fixed counter enabled");
	return run_tests(argc, argv);
}
