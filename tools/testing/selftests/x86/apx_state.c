// SPDX-License-Identifier: GPL-2.0
/*
 * Does the kernel keep the APX registers, R16 to R31, wherever it keeps state?
 *
 * Their place in the standard XSAVE format lies between components with lower
 * numbers, so each test fills and checks those neighbours too. Registers move
 * by XRSTOR and XSAVE only, which needs no APX support in the toolchain.
 */
#define _GNU_SOURCE
#include <cpuid.h>
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "../kselftest.h"

#define BIT_ULL(nr)		(1ULL << (nr))

#define CPUID_XSTATE		0xd

#define XFEATURE_YMM		2
#define XFEATURE_OPMASK		5
#define XFEATURE_HI16_ZMM	7
#define XFEATURE_APX		19

#define MXCSR_DEFAULT		0x1f80

/* An XSAVE area in the standard format, with room for AMX */
union xsave_area {
	struct {
		uint8_t fpu_environment[24];
		uint32_t mxcsr;
		uint8_t legacy_registers[436];
		struct _fpx_sw_bytes sw;
		uint64_t xstate_bv;
	};
	_Alignas(64) uint64_t words[2048];
};

/* An enabled component; its position is in words. */
static struct component {
	int nr;
	unsigned int first, count;
} components[4];

static struct component *const apx = &components[0];
static unsigned int nr_components;
static uint64_t component_mask;

#define for_each_component(c) \
	for (struct component *c = components; c < components + nr_components; c++)

/* Each names a set of register values. */
enum seed { ZERO, OURS, OTHERS };

static uint64_t value(enum seed seed, unsigned int word)
{
	return seed == ZERO ? 0 : 0x9e3779b97f4a7c15ULL * (seed << 16 | word);
}

static void fill(union xsave_area *area, enum seed seed)
{
	for_each_component(c) {
		for (unsigned int i = c->first; i < c->first + c->count; i++)
			area->words[i] = value(seed, i);
	}
	area->xstate_bv |= component_mask;
}

static bool component_holds(const union xsave_area *area, struct component *c, enum seed seed)
{
	for (unsigned int i = c->first; i < c->first + c->count; i++) {
		uint64_t found = area->xstate_bv & BIT_ULL(c->nr) ? area->words[i] : 0;

		if (found != value(seed, i)) {
			ksft_print_msg("component %d, word %u: %#lx instead of %#lx\n",
				       c->nr, i - c->first, found, value(seed, i));
			return false;
		}
	}
	return true;
}

static bool holds(const union xsave_area *area, enum seed seed)
{
	for_each_component(c) {
		if (!component_holds(area, c, seed))
			return false;
	}
	return true;
}

/* Not a test for zero: a C library that is built for APX uses the registers. */
static bool registers_are_fresh(void)
{
	union xsave_area now = {};

	asm volatile("xsave %0" : "+m" (now) : "a" (component_mask), "d" (0));
	for (unsigned int i = apx->first; i < apx->first + apx->count; i++) {
		if (now.words[i] == value(OURS, i))
			return false;
	}
	return true;
}

/* The registers as the last syscall_holding() left them */
static union xsave_area after;

/* Makes a system call with known registers, and no compiled code to disturb them. */
static long syscall_holding(enum seed seed, long nr, long arg1, long arg2)
{
	union xsave_area before = { .mxcsr = MXCSR_DEFAULT };

	fill(&before, seed);
	asm volatile("xor %%edx, %%edx\n\t"
		     "mov %k[mask], %%eax\n\t"
		     "xrstor %[before]\n\t"
		     "mov %[nr], %%rax\n\t"
		     "syscall\n\t"
		     "mov %%rax, %[nr]\n\t"
		     "mov %k[mask], %%eax\n\t"
		     "xsave %[after]"
		     : [nr] "+&r" (nr), [after] "+m" (after)
		     : [before] "m" (before), [mask] "r" (component_mask), "D" (arg1), "S" (arg2)
		     : "rax", "rcx", "rdx", "r11", "cc", "memory");
	return nr;
}

static pid_t checked(pid_t pid)
{
	if (pid < 0)
		ksft_exit_fail_perror("fork");
	return pid;
}

static int wait_for(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child)
		ksft_exit_fail_perror("waitpid");
	return status;
}

static void test_context_switch(void)
{
	const struct timespec nap = { .tv_nsec = 1000000 };
	cpu_set_t allowed, one;
	bool kept = true;
	pid_t rival;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		ksft_exit_fail_perror("sched_getaffinity");

	rival = checked(fork());
	while (!rival)
		syscall_holding(OTHERS, SYS_sched_yield, 0, 0);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		kept &= !sched_setaffinity(rival, sizeof(one), &one);
		kept &= !sched_setaffinity(0, sizeof(one), &one);
		for (int i = 0; i < 20 && kept; i++) {
			syscall_holding(OURS, SYS_nanosleep, (long)&nap, 0);
			kept = holds(&after, OURS);
		}
	}

	kill(rival, SIGKILL);
	wait_for(rival);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	ksft_test_result(kept, "a context switch keeps the registers, on every CPU\n");
}

static void test_fork_and_exec(void)
{
	static const char *const argv[] = { "apx_state", "after-exec", NULL };
	pid_t child = checked(syscall_holding(OURS, SYS_fork, 0, 0));

	if (!child)
		exit(!holds(&after, OURS));
	ksft_test_result(!wait_for(child), "fork copies the registers\n");

	child = checked(fork());
	if (!child)
		exit(syscall_holding(OURS, SYS_execve, (long)"/proc/self/exe", (long)argv));
	ksft_test_result(!wait_for(child), "exec clears the registers\n");
}

/* SIGUSR1 rewrites the registers in its frame; SIGUSR2 marks APX as unused there. */
static union xsave_area frame_copy;
static bool handler_was_fresh;

static void handler(int signal, siginfo_t *info, void *context)
{
	union xsave_area *frame = (void *)((ucontext_t *)context)->uc_mcontext.fpregs;

	handler_was_fresh = registers_are_fresh();
	if (frame->sw.extended_size <= sizeof(frame_copy))
		memcpy(&frame_copy, frame, frame->sw.extended_size);

	if (signal == SIGUSR1)
		fill(frame, OTHERS);
	else
		frame->xstate_bv &= ~BIT_ULL(XFEATURE_APX);
}

static bool frame_is_well_formed(const union xsave_area *frame)
{
	uint32_t magic2;

	for_each_component(c) {
		if ((c->first + c->count) * sizeof(uint64_t) > frame->sw.xstate_size)
			return false;
	}
	memcpy(&magic2, (const char *)frame + frame->sw.xstate_size, sizeof(magic2));
	return frame->sw.magic1 == FP_XSTATE_MAGIC1 && magic2 == FP_XSTATE_MAGIC2 &&
	       (frame->sw.xstate_bv & component_mask) == component_mask;
}

static void test_signals(void)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

	if (sigaction(SIGUSR1, &action, NULL) || sigaction(SIGUSR2, &action, NULL))
		ksft_exit_fail_perror("sigaction");

	syscall_holding(OURS, SYS_kill, getpid(), SIGUSR1);
	ksft_test_result(frame_is_well_formed(&frame_copy), "a signal frame has room for all\n");
	ksft_test_result(holds(&frame_copy, OURS), "a signal frame holds the registers\n");
	ksft_test_result(handler_was_fresh, "a signal handler starts without them\n");
	ksft_test_result(holds(&after, OTHERS), "sigreturn loads the frame's registers\n");

	syscall_holding(OURS, SYS_kill, getpid(), SIGUSR2);
	ksft_test_result(component_holds(&after, apx, ZERO),
			 "sigreturn clears registers that the frame marks as unused\n");
}

static void test_ptrace(void)
{
	union xsave_area regs = {};
	struct iovec iov = { .iov_base = &regs, .iov_len = sizeof(regs) };
	pid_t child = checked(fork());
	bool set;

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			exit(1);
		syscall_holding(OURS, SYS_kill, getpid(), SIGSTOP);
		exit(!holds(&after, OTHERS));
	}
	if (!WIFSTOPPED(wait_for(child)))
		ksft_exit_fail_msg("cannot trace a child\n");

	ksft_test_result(!ptrace(PTRACE_GETREGSET, child, NT_X86_XSTATE, &iov) &&
			 holds(&regs, OURS), "ptrace reads the registers\n");

	fill(&regs, OTHERS);
	set = !ptrace(PTRACE_SETREGSET, child, NT_X86_XSTATE, &iov);
	ptrace(PTRACE_DETACH, child, NULL, NULL);
	ksft_test_result(!wait_for(child) && set, "ptrace writes the registers\n");
}

static size_t note_padded(size_t size)
{
	return (size + 3) & ~3UL;
}

static bool core_holds(const void *core, enum seed seed)
{
	const Elf64_Ehdr *header = core;
	const Elf64_Phdr *notes = core + header->e_phoff;
	const void *next = core + notes->p_offset, *end = next + notes->p_filesz;
	union xsave_area regs = {};

	while (notes->p_type == PT_NOTE && next < end) {
		const Elf64_Nhdr *note = next;
		const void *contents = next + sizeof(*note) + note_padded(note->n_namesz);

		if (note->n_type == NT_X86_XSTATE && note->n_descsz <= sizeof(regs))
			memcpy(&regs, contents, note->n_descsz);
		next = contents + note_padded(note->n_descsz);
	}
	return holds(&regs, seed);
}

/* Opens and unlinks the core file of @child, if it is in the current directory. */
static int take_core_file(pid_t child)
{
	char name[32];
	int fd;

	snprintf(name, sizeof(name), "core.%d", child);
	if (access(name, F_OK))
		*strchr(name, '.') = '\0';
	fd = open(name, O_RDONLY);
	unlink(name);
	return fd;
}

static void test_core_dump(void)
{
	const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
	char directory[] = "/tmp/apx_state.XXXXXX";
	struct stat file;
	pid_t child;
	void *core;
	int fd;

	if (!mkdtemp(directory) || chdir(directory))
		ksft_exit_fail_perror(directory);

	child = checked(fork());
	if (!child) {
		setrlimit(RLIMIT_CORE, &unlimited);
		exit(syscall_holding(OURS, SYS_kill, getpid(), SIGABRT));
	}
	wait_for(child);
	fd = take_core_file(child);
	rmdir(directory);
	if (fd < 0) {
		ksft_test_result_skip("core dumps are off, or core_pattern is not \"core\"\n");
		return;
	}

	if (fstat(fd, &file))
		ksft_exit_fail_perror("fstat");
	core = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	ksft_test_result(core != MAP_FAILED && core_holds(core, OURS),
			 "a core dump holds the registers\n");
}

static void find_components(void)
{
	static const int wanted[] = {
		XFEATURE_APX, XFEATURE_YMM, XFEATURE_OPMASK, XFEATURE_HI16_ZMM
	};
	unsigned int eax, ebx, ecx, edx, xcr0;

	/* The test needs the state alone, and none of the instructions. */
	if (!__get_cpuid_count(CPUID_XSTATE, 0, &eax, &ebx, &ecx, &edx) ||
	    !(eax & BIT_ULL(XFEATURE_APX)))
		ksft_exit_skip("the CPU has no APX\n");

	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & bit_OSXSAVE))
		ksft_exit_skip("XSAVE is turned off\n");

	asm volatile("xgetbv" : "=a" (xcr0), "=d" (edx) : "c" (0));
	if (!(xcr0 & BIT_ULL(XFEATURE_APX)))
		ksft_exit_fail_msg("the CPU has APX, but the kernel has not enabled it\n");

	for (unsigned int i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!(xcr0 & BIT_ULL(wanted[i])))
			continue;
		__cpuid_count(CPUID_XSTATE, wanted[i], eax, ebx, ecx, edx);
		components[nr_components++] = (struct component) {
			.nr = wanted[i],
			.first = ebx / sizeof(uint64_t),
			.count = eax / sizeof(uint64_t),
		};
		component_mask |= BIT_ULL(wanted[i]);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "after-exec")) {
		find_components();
		return !registers_are_fresh();
	}

	ksft_print_header();
	find_components();
	ksft_set_plan(11);

	test_context_switch();
	test_fork_and_exec();
	test_signals();
	test_ptrace();
	test_core_dump();
	ksft_finished();
}
