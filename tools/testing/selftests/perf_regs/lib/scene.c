// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <linux/kvm.h>

#include "../exec_loop.h"
#include "cipher.h"
#include "harness.h"
#include "machine.h"
#include "scene.h"
#include "shstk.h"
#include "source.h"
#include "work.h"

struct state own_state, foreign_state;
/* The state of a signal handler or of a guest */
static struct state other_state;
static const struct state initial_state;
/* The state in which a signal handler starts */
static struct state handler_state;
static struct image own_image, foreign_image, other_image;
static int go_pipe[2], done_pipe[2];
static u64 start_ssp;

static __noreturn void play_rounds(void (*round)(int), int argument)
{
	char token = 0;

	image_load(&own_image);
	for (;;) {
		require_eq(write(FD_DONE, &token, 1), 1);
		if (read(FD_GO, &token, 1) != 1)
			_exit(0);
		round(argument);
	}
}

/* The scene stays within a few calls of where it was forked. */
static void check_ssp(const struct sample *sample)
{
	const struct side *side = &sample->user;

	if (side_has(side, PERF_REG_X86_SSP) && start_ssp - side_gpr(side, PERF_REG_X86_SSP) > 256)
		fail_sample(sample, side, "SSP is %#llx, not just below %#llx",
			    side_gpr(side, PERF_REG_X86_SSP), start_ssp);
}

static void check_own(const struct sample *sample)
{
	require_state(sample, &sample->user, &own_state);
	check_ssp(sample);
}

static bool shows(const struct sample *sample, const struct state *state)
{
	return !side_difference(&sample->user, state);
}

static void do_nothing(int unused)
{
}

static void play_switch(void)
{
	play_rounds(do_nothing, 0);
}

static void play_kernel_fpu(void)
{
	play_rounds(cipher_encrypt, cipher_open());
}

static void take_signal(int pid)
{
	must(kill(pid, SIGUSR1));
}

/* This should be the default, but XRSTOR on Bochs 3.0 keeps the MXCSR of the interrupted code. */
static void note_handler_mxcsr(int signal)
{
	u32 mxcsr;

	asm volatile("stmxcsr %0" : "=m" (mxcsr));
	handler_state.mxcsr_flips = mxcsr ^ DEFAULT_MXCSR;
}

static void find_handler_state(void)
{
	signal(SIGUSR1, note_handler_mxcsr);
	image_load(&own_image);
	take_signal(getpid());
}

static void play_signal(void)
{
	catch_with_image(SIGUSR1, &other_image);
	play_rounds(take_signal, getpid());
}

static void check_signal(const struct sample *sample)
{
	check_ssp(sample);
	if ((!sample_in_user(sample) || ip_within(sample->ip, handler_loading, handler_loaded)) &&
	    (shows(sample, &handler_state) || shows(sample, &other_state)))
		return;

	if (ip_within(sample->ip, work_handler, handler_loaded))
		require_state(sample, &sample->user, &handler_state);
	else if (ip_within(sample->ip, handler_loaded, handler_end))
		require_state(sample, &sample->user, &other_state);
	else
		require_state(sample, &sample->user, &own_state);
}

/* Runs a copy in memory, so that a slow file system does not take all the samples. */
static void exec_beside_us(const char *name)
{
	char self[PATH_MAX] = "", *argv[] = { "", NULL };
	u32 mask = enabled_xfeatures();
	int directory, program;

	must(readlink("/proc/self/exe", self, sizeof(self) - 1));
	directory = must(open(dirname(self), O_PATH));
	program = must(openat(directory, name, O_RDONLY));
	must(dup2(must(memfd_create(name, MFD_CLOEXEC)), FD_PROGRAM));
	must(sendfile(FD_PROGRAM, program, NULL, INT_MAX));

	must(dup2(must(memfd_create("image", MFD_CLOEXEC)), FD_IMAGE));
	require_eq(write(FD_IMAGE, &own_image, sizeof(own_image)), IMAGE_SIZE);
	require_eq(write(FD_IMAGE, &mask, sizeof(mask)), sizeof(mask));
	must(fexecve(FD_PROGRAM, argv, argv + 1));
}

static void play_exec(void)
{
	exec_beside_us("exec_loop_64");
}

static void play_exec_32(void)
{
	exec_beside_us("exec_loop_32");
}

static void check_exec(const struct sample *sample)
{
	u64 ip = side_gpr(&sample->user, PERF_REG_X86_IP);
	bool loaded = ip % getpagesize() >= LOADED_OFFSET;

	require_gpr(sample, &sample->user, PERF_REG_X86_SSP, 0);

	/*
	 * In the kernel, the state is reset before the IP is. And the entry code
	 * starts out with the IP of the last entry, here that of the pread().
	 */
	if (!sample_in_user(sample) && ip % getpagesize() &&
	    (shows(sample, &initial_state) || shows(sample, &own_state)))
		return;
	require_state(sample, &sample->user, loaded ? &own_state : &initial_state);
}

int open_kvm(void)
{
	static int kvm;

	if (!kvm)
		kvm = must(open("/dev/kvm", O_RDWR));
	return kvm;
}

static void run_guest(int vcpu)
{
	must(ioctl(vcpu, KVM_RUN, 0));
}

static void play_kvm(void)
{
	/* CPUID leaves the guest for KVM, and OUT for us. */
	static const u8 code[] = {
		0xbe, 0x04, 0x00,	/* 1: mov $4, %si */
		0x0f, 0xa2,		/* 2: cpuid */
		0x4e,			/*    dec %si */
		0x75, 0xfb,		/*    jnz 2b */
		0xe6, 0x10,		/*    out %al, $0x10 */
		0xeb, 0xf4,		/*    jmp 1b */
	};
	static u8 memory[4096] __aligned(4096);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = 0xfffff000,
		.memory_size = sizeof(memory),
		.userspace_addr = (uintptr_t)memory,
	};
	int vm = must(ioctl(open_kvm(), KVM_CREATE_VM, 0));
	int vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0));
	struct state guest = {};

	/* At the reset vector */
	memcpy(&memory[0xff0], code, sizeof(code));
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));

	for (unsigned int reg = 0; reg < 16; reg++)
		memcpy(guest.vector[reg], other_state.vector[reg], 2 * sizeof(u64));
	image_build(&other_image, &guest);
	must(ioctl(vcpu, KVM_SET_XSAVE, &other_image));
	play_rounds(run_guest, vcpu);
}

const struct scene scenes[NR_SCENES] = {
	[SCENE_SWITCH] = {
		"context switch", 0, play_switch, check_own,
		{ "__switch_to", "switch_fpu_return", "restore_fpregs_from_fpstate" },
	},
	[SCENE_KERNEL_FPU] = {
		"kernel_fpu_begin", HAS_AESNI, play_kernel_fpu, check_own,
		{ "kernel_fpu_begin_mask", "save_fpregs_to_fpstate", "kernel_fpu_end" },
		.displaces_state = true,
	},
	[SCENE_SIGNAL] = {
		"signal handler", 0, play_signal, check_signal,
		{ "copy_fpstate_to_sigframe", "fpu__clear_user_states", "fpu__restore_sig" },
	},
	[SCENE_EXEC] = {
		"exec", HAS_YMM, play_exec, check_exec, { "fpu_flush_thread" },
	},
	[SCENE_EXEC_32] = {
		"32-bit task", HAS_YMM | HAS_IA32, play_exec_32, check_exec, { "fpu_flush_thread" },
		.is_32_bit = true,
	},
	[SCENE_KVM] = {
		"KVM guest", HAS_KVM, play_kvm, check_own,
		{ "fpu_swap_kvm_fpstate", "restore_fpregs_from_fpstate" },
		.displaces_state = true,
	},
};

static void wait_for_round(void)
{
	char token;

	require(read(done_pipe[0], &token, 1) == 1, "the scene's process died");
}

pid_t scene_start(const struct scene *scene)
{
	pid_t pid;

	state_fill(&own_state, 1);
	if (scene->is_32_bit) {
		memset(own_state.vector[8], 0, (NR_VECTORS - 8) * sizeof(own_state.vector[0]));
		state_clear(&own_state, XFEATURE_APX);
	}
	image_build(&own_image, &own_state);
	image_fill(&other_image, &other_state, 2);
	image_fill(&foreign_image, &foreign_state, 0xff);
	if (scene == &scenes[SCENE_SIGNAL])
		find_handler_state();

	must(pipe2(go_pipe, O_CLOEXEC));
	must(pipe2(done_pipe, O_CLOEXEC));
	start_ssp = shstk_pointer();
	pid = fork_helper();
	if (!pid) {
		must(dup2(go_pipe[0], FD_GO));
		must(dup2(done_pipe[1], FD_DONE));
		scene->play();
	}
	close(done_pipe[1]);

	/* This makes our SSP differ from the scene's. */
	shstk_disable();
	wait_for_round();
	return pid;
}

void scene_round(void)
{
	image_load(&foreign_image);
	require_eq(write(go_pipe[1], "", 1), 1);
	wait_for_round();
}
