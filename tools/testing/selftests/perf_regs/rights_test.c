// SPDX-License-Identifier: GPL-2.0
/*
 * At perf_event_paranoid 1, a user may sample the kernel side of their own
 * tasks. They must not see what another task, a guest or the kernel has left in
 * the registers. Each scene has a control, in which root does see that.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <linux/kvm.h>

#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/scene.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES	40
#define NEEDS_RIGHTS	(HAS_ROOT | HAS_CONSENT)

struct observer {
	const char *name;
	u64 needs;
	struct perf_event_attr (*attr)(void);
};

struct tally {
	u64 samples, own, withheld, foreign;
};

static struct perf_event_attr kernel_clock(void)
{
	struct perf_event_attr attr = sources[SOURCE_CPU_CLOCK].attr();

	attr.exclude_kernel = 0;
	return attr;
}

/* This tracepoint fires before the task's state is loaded again for the return to user mode. */
static struct perf_event_attr syscall_exit(void)
{
	return tracepoint_attr("raw_syscalls/sys_exit");
}

static struct perf_event_attr kernel_counter(void)
{
	return sources[SOURCE_KERNEL_COUNTER].attr();
}

static struct perf_event_attr kernel_pebs(void)
{
	return sources[SOURCE_PEBS_KERNEL].attr();
}

static struct perf_event_attr kernel_pebs_with_skid(void)
{
	struct perf_event_attr attr = kernel_pebs();

	attr.sample_simd_regs_enabled = PERF_SAMPLE_SIMD_ALLOW_SKID;
	return attr;
}

static const struct observer observers[] = {
	{ "cpu-clock", 0, kernel_clock },
	{ "tracepoint", HAS_TRACEFS, syscall_exit },
	{ "counter", HAS_PMU, kernel_counter },
	{ "pebs", HAS_PEBS, kernel_pebs },
	{ "pebs with allow-skid", HAS_PEBS | HAS_FLAGS, kernel_pebs_with_skid },
};

enum request { VECTORS_AND_MASKS, EVERYTHING, OLD_XMM, NR_REQUESTS };

static const char * const request_names[] = { "vectors and masks", "everything", "old XMM bits" };

static struct perf_event_attr with_request(struct perf_event_attr attr, enum request request)
{
	bool skid = attr.sample_simd_regs_enabled;
	struct regset set = widest_regset(attr.precise_ip && !skid);

	if (request == OLD_XMM) {
		attr.sample_type |= INTR;
		attr.sample_regs_intr = OLD_XMM_BITS;
		attr.sample_simd_regs_enabled = 0;
		return attr;
	}

	if (request == VECTORS_AND_MASKS)
		set.gprs = REG(IP);
	else if (machine_has(HAS_FLAGS) && (skid || !attr.precise_ip))
		set.gprs |= REG(MXCSR);
	attr_request(&attr, INTR, &set);
	return attr;
}

static bool shows_own_state(const struct side *side)
{
	if (side->gpr_mask != OLD_XMM_BITS)
		return !side_difference(side, &own_state);

	for (unsigned int i = 0; i < 32; i++) {
		if (side->gprs[i] != own_state.vector[i / 2][i % 2])
			return false;
	}
	return true;
}

static void tally_samples(struct event *event, pid_t pid, struct tally *tally)
{
	struct sample sample;

	while (event_next(event, &sample)) {
		const struct side *side = &sample.intr;
		bool own = shows_own_state(side);

		if (sample.tid != (u32)pid)
			continue;

		/* If only registers with a count are withheld, the side must keep its GPRs. */
		if (event->attr.sample_regs_intr == REG(IP))
			require(side->abi, "a side without R16-R31 and MXCSR was left out");

		tally->samples++;
		tally->foreign += !own;
		tally->own += own && side_is_complete(side);
		tally->withheld += !side_is_complete(side);
	}
}

/* Another task shares our CPU, at another depth of its shadow stack. */
static void start_neighbour(void)
{
	if (!fork_helper())
		work_calls(~0ULL, OP_YIELD);
}

static void watch(struct event *event, pid_t pid, bool privileged)
{
	/*
	 * PEBS records from the kernel are withheld, and a scene spends little
	 * time in user mode.
	 */
	bool own_expected = !event->attr.precise_ip;
	struct tally tally = {};

	while (privileged ? !tally.foreign : tally.samples < NR_SAMPLES || !tally.withheld ||
					     (own_expected && !tally.own)) {
		event_enable(event);
		scene_round();
		event_disable(event);
		tally_samples(event, pid, &tally);
		require(privileged || !tally.foreign, "%llu of %llu samples show foreign state",
			tally.foreign, tally.samples);
	}
}

static void watch_scene(const struct variant *variant, bool privileged)
{
	const struct observer *observer = variant->column;
	struct perf_event_attr base = observer->attr();
	const struct scene *scene = variant->row;
	pid_t pid;

	override_setting(PARANOID, "1");
	if (scene->needs & HAS_KVM)
		open_kvm();
	if (!privileged)
		become_nobody();
	pid = scene_start(scene);

	for (enum request request = 0; request < NR_REQUESTS; request++) {
		struct perf_event_attr attr = with_request(base, request);
		struct event event;

		set_step("%s", request_names[request]);
		event_open_on(&event, &attr, pid, -1, NULL);
		watch(&event, pid, privileged);
		event_close(&event);
	}
}

static void test_user(const struct variant *variant)
{
	watch_scene(variant, false);
}

static void test_root(const struct variant *variant)
{
	watch_scene(variant, true);
}

/* The rights are those of the open, and not those of the fork. */
static void test_inherited(const struct variant *variant)
{
	struct perf_event_attr attr = with_request(syscall_exit(), EVERYTHING);
	struct event event;

	override_setting(PARANOID, "1");
	attr.inherit = 1;
	must(seteuid(NOBODY));
	event_open_on(&event, &attr, 0, sched_getcpu(), NULL);
	must(seteuid(0));
	watch(&event, scene_start(&scenes[SCENE_SWITCH]), false);
}

/* SSP is in an MSR, which keeps the last task's value like the other registers. */
static void test_ssp(const struct variant *variant)
{
	struct perf_event_attr attr = syscall_exit();
	struct sample sample;
	struct event event;

	override_setting(PARANOID, "1");
	start_neighbour();
	become_nobody();

	attr_request(&attr, INTR, &regsets[SET_SSP]);
	event_open(&event, &attr);
	work_hold(NR_SAMPLES, OP_YIELD | OP_SLEEP);
	while (event_next(&event, &sample))
		require_eq(side_gpr(&sample.intr, PERF_REG_X86_SSP), work_ssp);
	require(event.samples > NR_SAMPLES, "only %llu samples", event.samples);
}

/*
 * The tracepoint fires in the task that wakes us, which is root's. Newer kernels
 * only count it, since our event is not active then, so this has no control.
 */
static void test_wakeup(const struct variant *variant)
{
	struct perf_event_attr attr = tracepoint_attr("sched/sched_wakeup");
	struct regset set = widest_regset(false);
	int ping[2], pong[2];
	struct sample sample;
	struct image image;
	struct state state;
	struct event event;
	char token = 0;
	pid_t waker;

	override_setting(PARANOID, "1");
	must(pipe(ping));
	must(pipe(pong));
	image_fill(&image, &state, 0xfe);
	waker = fork_helper();
	if (!waker) {
		image_load(&image);
		while (read(ping[0], &token, 1) == 1 && !usleep(100))
			require_eq(write(pong[1], &token, 1), 1);
		_exit(0);
	}
	become_nobody();

	attr_request(&attr, USER, &set);
	set.gprs = REG(IP);
	attr_request(&attr, INTR, &set);
	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 64;
	attr.disabled = 0;
	event_open_on(&event, &attr, 0, sched_getcpu(), NULL);

	while (event_count(&event) < NR_SAMPLES) {
		require_eq(write(ping[1], &token, 1), 1);
		require_eq(read(pong[0], &token, 1), 1);
		while (event_next(&event, &sample)) {
			if (sample.tid != (u32)waker)
				continue;
			require_eq(sample.user.abi, PERF_SAMPLE_REGS_ABI_NONE);
			require_eq(sample.stack_size, 0);
			require_eq(sample.intr.nr_vectors + sample.intr.nr_pred, 0);
		}
	}
}

/*
 * With aux_output, the hardware writes the records into an Intel PT trace, where
 * the kernel cannot remove anything. This event has no Intel PT event as its
 * leader, so the open always fails, but with EACCES only if the rights are lacking.
 */
static void test_aux_output(const struct variant *variant)
{
	struct perf_event_attr attr = with_request(kernel_pebs(), OLD_XMM);

	override_setting(PARANOID, "1");
	attr.aux_output = 1;
	require(open_errno(&attr) != EACCES, "root was denied");

	become_nobody();
	require_eq(open_errno(&attr), EACCES);
	attr.exclude_kernel = 1;
	require(open_errno(&attr) != EACCES, "samples of user mode were denied");
}

#define GUEST_KERNEL	0x1000
#define GUEST_USER	0x2000
#define GUEST_SIZE	0x3000
#define MSR_SYSENTER_CS	0x174
#define MSR_SYSENTER_IP	0x176

/* A 32-bit guest that goes back and forth between its kernel and its user mode. */
static int create_guest(void)
{
	static const u8 leave_kernel[] = {
		0x4b,				/*    dec %ebx */
		0x75, 0x07,			/*    jnz 1f */
		0xe6, 0x10,			/*    out %al, $0x10 */
		0xbb, 0x64, 0x00, 0x00, 0x00,	/*    mov $100, %ebx */
		0xba, 0x00, 0x20, 0x00, 0x00,	/* 1: mov $GUEST_USER, %edx */
		0x0f, 0x35,			/*    sysexit */
	};
	static const u8 sysenter[] = { 0x0f, 0x34 };
	static u8 memory[GUEST_SIZE] __aligned(4096);
	struct kvm_userspace_memory_region region = {
		.memory_size = sizeof(memory),
		.userspace_addr = (uintptr_t)memory,
	};
	static struct {
		struct kvm_msrs head;
		struct kvm_msr_entry entries[2];
	} msrs = {
		{ .nmsrs = 2 },
		{ { MSR_SYSENTER_CS, .data = 8 }, { MSR_SYSENTER_IP, .data = GUEST_KERNEL } },
	};
	struct kvm_segment flat = {
		.limit = ~0U, .selector = 8, .type = 11, .present = 1, .db = 1, .s = 1, .g = 1,
	};
	struct kvm_regs regs = { .rip = GUEST_KERNEL, .rflags = 2, .rbx = 1 };
	int vm = must(ioctl(open_kvm(), KVM_CREATE_VM, 0));
	int vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0));
	struct kvm_sregs sregs;

	/* Each mode runs through NOPs first: the kernel for longer than an interrupt skids. */
	memset(memory, 0x90, sizeof(memory));
	memcpy(&memory[GUEST_KERNEL + 200], leave_kernel, sizeof(leave_kernel));
	memcpy(&memory[GUEST_USER + 100], sysenter, sizeof(sysenter));
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));

	must(ioctl(vcpu, KVM_GET_SREGS, &sregs));
	sregs.cr0 |= 1;
	sregs.cs = flat;
	flat.selector = 16;
	flat.type = 3;
	sregs.ss = flat;
	must(ioctl(vcpu, KVM_SET_SREGS, &sregs));
	must(ioctl(vcpu, KVM_SET_REGS, &regs));
	require_eq(ioctl(vcpu, KVM_SET_MSRS, &msrs), 2);
	return vcpu;
}

static void test_guest_ip(const struct variant *variant)
{
	struct perf_event_attr attr = counter_attr(PERIOD);
	u64 in_kernel = 0, in_user = 0;
	int vcpu = create_guest();
	struct sample sample;
	struct event event;

	attr.disabled = 0;
	event_open(&event, &attr);

	set_step("waiting for samples in both modes of the guest");
	while (in_kernel < 5 || in_user < 5) {
		must(ioctl(vcpu, KVM_RUN, 0));
		while (event_next(&event, &sample)) {
			switch (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) {
			case PERF_RECORD_MISC_GUEST_KERNEL:
				require_eq(sample.ip, 0);
				in_kernel++;
				break;
			case PERF_RECORD_MISC_GUEST_USER:
				require_eq(sample.ip & ~0xffULL, GUEST_USER);
				in_user++;
				break;
			}
		}
	}
}

int main(int argc, char **argv)
{
	static const enum scene_id ids[] = { SCENE_SWITCH, SCENE_KERNEL_FPU, SCENE_KVM };
	const u64 tracing = NEEDS_RIGHTS | HAS_TRACEFS;
	const struct observer *observer;
	const enum scene_id *id;

	for_each_in(observer, observers) {
		for_each_in(id, ids) {
			const struct scene *scene = &scenes[*id];
			u64 needs = NEEDS_RIGHTS | observer->needs | scene->needs;

			/* KVM turns PEBS off around a guest. */
			if ((needs & HAS_KVM) && (needs & HAS_PEBS))
				continue;
			add_test(test_user, needs, scene, observer, "%s: %s, as a user",
				 observer->name, scene->name);
			add_test(test_root, needs, scene, observer, "%s: %s, as root",
				 observer->name, scene->name);
		}
	}

	add_simple_test(test_inherited, tracing, "tracepoint: an inherited event");
	add_simple_test(test_ssp, tracing | HAS_SHSTK, "tracepoint: SSP is the task's");
	add_simple_test(test_wakeup, tracing, "sched_wakeup: nothing of the waker");
	add_simple_test(test_aux_output, NEEDS_RIGHTS | HAS_PEBS, "pebs: no XMM by way of Intel PT");
	add_simple_test(test_guest_ip, HAS_KVM | HAS_PMU, "counter: no IP of a KVM guest's kernel");
	return run_tests(argc, argv);
}
