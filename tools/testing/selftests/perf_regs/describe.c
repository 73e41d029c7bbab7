// SPDX-License-Identifier: GPL-2.0
/* Prints what the CPU and the kernel say of the PMU, for a bug report. */
#include <cpuid.h>
#include <sched.h>
#include <sys/utsname.h>

#include "lib/machine.h"

static const struct leaf {
	u32 number;
	u32 nr_subleaves;
} leaves[] = {
	{ 0x0, 1 }, { 0x1, 1 }, { 0x7, 2 }, { 0xa, 1 }, { 0xd, 2 }, { 0x1a, 1 }, { 0x1c, 1 },
	{ 0x23, 6 },
};

static void print_cpuid(void)
{
	const struct leaf *leaf;
	u32 eax, ebx, ecx, edx;

	for_each_in(leaf, leaves) {
		for (u32 subleaf = 0; subleaf < leaf->nr_subleaves; subleaf++) {
			if (__get_cpuid_count(leaf->number, subleaf, &eax, &ebx, &ecx, &edx))
				printf("  CPUID %02x.%u: %08x %08x %08x %08x\n", leaf->number,
				       subleaf, eax, ebx, ecx, edx);
		}
	}
}

static void print_caps(void)
{
	static const char * const caps[] = { "pmu_name", "max_precise", "pebs_regs", "branches" };
	const char * const *cap;

	for_each_in(cap, caps) {
		const char *text = read_file(PMU_DEVICES "/%s/caps/%s", core_pmu(), *cap);

		if (text)
			printf("  %s: %s", *cap, text);
	}
}

int main(void)
{
	const char *model = strstr(read_file("/proc/cpuinfo") ?: "", "model name");
	struct utsname system;

	must(uname(&system));
	printf("Linux %s %s\n", system.release, system.version);
	if (model)
		printf("%.*s\n", (int)strcspn(model, "\n"), model);

	machine_move_to(sched_getcpu());
	for (int i = 0; i < nr_usable_cpus(); i++) {
		int earlier = 0;

		while (core_pmu_of(usable_cpu(earlier)) != core_pmu_of(usable_cpu(i)))
			earlier++;
		if (earlier < i)
			continue;

		machine_move_to(usable_cpu(i));
		printf("CPU %d has the PMU %s\n", usable_cpu(i), core_pmu() ?: "(none)");
		print_cpuid();
		if (core_pmu())
			print_caps();
	}
	return 0;
}
