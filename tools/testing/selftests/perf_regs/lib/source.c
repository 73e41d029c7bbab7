// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/syscall.h>
#include <linux/hw_breakpoint.h>

#include "machine.h"
#include "source.h"
#include "work.h"

#define CLOCK_PERIOD_NS		300000
#define SA_RESTORER		0x04000000

static struct perf_event_attr user_only(struct perf_event_attr attr)
{
	attr.exclude_kernel = 1;
	return attr;
}

static struct perf_event_attr with_kernel(struct perf_event_attr attr)
{
	attr.exclude_kernel = 0;
	return attr;
}

struct perf_event_attr hardware_attr(enum perf_hw_id id, u64 period)
{
	u64 pmu = machine_has(HAS_HYBRID) ? pmu_type(core_pmu()) : 0;

	return user_only(base_attr(PERF_TYPE_HARDWARE, pmu << PERF_PMU_TYPE_SHIFT | id, period));
}

struct perf_event_attr counter_attr(u64 period)
{
	return hardware_attr(PERF_COUNT_HW_INSTRUCTIONS, period);
}

struct perf_event_attr pebs_attr(u64 period, enum pebs_mode mode)
{
	struct perf_event_attr attr = counter_attr(period);

	attr.precise_ip = 2;
	/* The driver does not batch records for an event with a call chain. */
	if (mode == PEBS_SINGLE) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_kernel = 1;
		attr.exclude_callchain_user = 1;
	}
	if (mode == PEBS_NO_RELOAD)
		attr.wakeup_events = 1;
	return attr;
}

struct perf_event_attr tracepoint_attr(const char *name)
{
	const char *id = read_file(TRACEFS "/events/%s/id", name);

	require(id, "there is no tracepoint %s", name);
	return base_attr(PERF_TYPE_TRACEPOINT, parse_number(id), 1);
}

struct perf_event_attr breakpoint_attr(u64 address)
{
	struct perf_event_attr attr = base_attr(PERF_TYPE_BREAKPOINT, 0, 1);

	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_addr = address;
	attr.bp_len = sizeof(long);
	return attr;
}

struct perf_event_attr uprobe_attr(const void *address)
{
	struct perf_event_attr attr = base_attr(pmu_type("uprobe"), 0, 1);

	attr.uprobe_path = (uintptr_t)"/proc/self/exe";
	attr.probe_offset = (const char *)address - __executable_start;
	return attr;
}

static struct perf_event_attr cpu_clock(void)
{
	return user_only(base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS));
}

static struct perf_event_attr page_faults(void)
{
	return user_only(base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1));
}

static struct perf_event_attr switches(void)
{
	return base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
}

static struct perf_event_attr tracepoint(void)
{
	return tracepoint_attr("raw_syscalls/sys_enter");
}

static struct perf_event_attr kprobe(void)
{
	struct perf_event_attr attr = base_attr(pmu_type("kprobe"), 0, 1);

	attr.kprobe_func = (uintptr_t)"__task_pid_nr_ns";
	return attr;
}

static struct perf_event_attr uprobe(void)
{
	return uprobe_attr(work_probed);
}

static struct perf_event_attr breakpoint(void)
{
	return user_only(breakpoint_attr((uintptr_t)work_probed));
}

static struct perf_event_attr watchpoint(void)
{
	struct perf_event_attr attr = user_only(breakpoint_attr((uintptr_t)&work_watched));

	attr.bp_type = HW_BREAKPOINT_W;
	return attr;
}

static struct perf_event_attr counter(void)
{
	return counter_attr(PERIOD);
}

static struct perf_event_attr kernel_counter(void)
{
	/* AMD's counters run on in the interrupt handler, which must not use up the period. */
	return with_kernel(counter_attr(machine_has(HAS_INTEL_PMU) ? PERIOD : 5 * PERIOD + 2));
}

static struct perf_event_attr pebs_large(void)
{
	return pebs_attr(PERIOD, PEBS_LARGE);
}

static struct perf_event_attr pebs_single(void)
{
	return pebs_attr(PERIOD, PEBS_SINGLE);
}

static struct perf_event_attr pebs_no_reload(void)
{
	return pebs_attr(PERIOD, PEBS_NO_RELOAD);
}

static struct perf_event_attr pebs_kernel(void)
{
	return with_kernel(pebs_attr(PERIOD, PEBS_LARGE));
}

const struct source sources[NR_SOURCES] = {
	[SOURCE_CPU_CLOCK]	= { "cpu-clock", cpu_clock, 0, 500, OP_SPIN },
	[SOURCE_PAGE_FAULTS]	= { "page-faults", page_faults, 0, 10, OP_FAULT },
	[SOURCE_SWITCHES]	= { "context-switches", switches, HAS_ROOT, 10, OP_SLEEP },
	[SOURCE_TRACEPOINT]	= { "tracepoint", tracepoint, HAS_ROOT | HAS_TRACEFS,
				    10, OP_SYSCALL },
	[SOURCE_KPROBE]		= { "kprobe", kprobe, HAS_ROOT | HAS_KPROBE, 10, OP_SYSCALL },
	[SOURCE_UPROBE]		= { "uprobe", uprobe, HAS_ROOT | HAS_UPROBE, 10 },
	[SOURCE_BREAKPOINT]	= { "breakpoint", breakpoint, 0, 10 },
	[SOURCE_WATCHPOINT]	= { "watchpoint", watchpoint, 0, 10 },
	[SOURCE_COUNTER]	= { "counter", counter, HAS_PMU, 20, OP_SPIN },
	[SOURCE_KERNEL_COUNTER]	= { "counter with kernel", kernel_counter, HAS_ROOT | HAS_PMU,
				    100, OP_SYSCALL },
	[SOURCE_PEBS_LARGE]	= { "pebs large", pebs_large, HAS_PEBS, 50, OP_SPIN },
	[SOURCE_PEBS_SINGLE]	= { "pebs single", pebs_single, HAS_PEBS, 20, OP_SPIN },
	[SOURCE_PEBS_NO_RELOAD]	= { "pebs without reload", pebs_no_reload, HAS_PEBS, 20, OP_SPIN },
	[SOURCE_PEBS_KERNEL]	= { "pebs with kernel", pebs_kernel, HAS_ROOT | HAS_PEBS,
				    100, OP_SYSCALL },
};

bool source_is_pebs(const struct source *source)
{
	return source->needs & HAS_PEBS;
}

u64 source_needs(const struct source *source, const struct regset *set)
{
	return source->needs |
	       (source_is_pebs(source) ? regset_pebs_needs(set) : regset_needs(set));
}

struct perf_event_attr source_widest_attr(const struct source *source, u64 sides)
{
	struct regset set = widest_regset(source_is_pebs(source));
	struct perf_event_attr attr = source->attr();

	attr_request(&attr, sides, &set);
	return attr;
}

void catch_with_image(int signal, const struct image *image)
{
	/* The kernel's struct sigaction, since the C library would use its own restorer. */
	struct {
		void (*handler)(int signal);
		u64 flags;
		void (*restorer)(void);
		u64 mask;
	} action = { work_handler, SA_RESTORER | SA_RESTART, work_restorer };

	handler_image = image;
	must(syscall(SYS_rt_sigaction, signal, &action, NULL, sizeof(action.mask)));
}
