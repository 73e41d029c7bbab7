// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include "machine.h"
#include "state.h"

#define CPU_DEVICES		"/sys/devices/system/cpu"

#define LEAF_PERFMON		0xa
#define LEAF_LBR		0x1c
#define LEAF_PERFMON_EXT	0x23
#define SUBLEAF_PEBS_GROUPS	4
#define SUBLEAF_PEBS_COUNTERS	5
#define PEBS_GROUP_COUNTS	(BIT_ULL(3) | BIT_ULL(4) | BIT_ULL(5))
#define PEBS_GROUP_XMM		BIT_ULL(17)
#define PEBS_GROUP_YMMH		BIT_ULL(18)
#define PEBS_GROUP_EGPR		BIT_ULL(19)
#define PEBS_GROUP_OPMASK	BIT_ULL(21)
#define PEBS_GROUP_ZMMH		BIT_ULL(22)
#define PEBS_GROUP_HI16_ZMM	BIT_ULL(23)
#define PEBS_GROUP_GPR		BIT_ULL(29)

#define LBR_COUNTERS		0xf0000

#define MSR_PERF_CAPABILITIES	0x345
#define PEBS_FORMAT(caps)	((caps) >> 8 & 0xf)

static const struct feature_name {
	u64 feature;
	const char *name;
	const char *description;
} feature_names[] = {
	{ HAS_YMM,	   "ymm",	  "AVX state" },
	{ HAS_AVX2,	   "avx2",	  "AVX2" },
	{ HAS_ZMM,	   "zmm",	  "AVX-512 state" },
	{ HAS_AVX512BW,	   "avx512bw",	  "AVX-512BW instructions" },
	{ HAS_APX,	   "apx",	  "APX state" },
	{ HAS_SHSTK,	   "shstk",	  "user shadow stacks" },
	{ HAS_PMU,	   "pmu",	  "a core PMU" },
	{ HAS_INTEL_PMU,   "intel",	  "an Intel core PMU" },
	{ HAS_IBS,	   "ibs",	  "AMD IBS" },
	{ HAS_HYBRID,	   "hybrid",	  "two core types" },
	{ HAS_LBR,	   "lbr",	  "architectural LBRs" },
	{ HAS_PEBS,	   "pebs",	  "adaptive or architectural PEBS" },
	{ HAS_ADAPTIVE,	   "adaptive",	  "adaptive PEBS" },
	{ HAS_PDIST,	   "pdist",	  "precise_ip 3" },
	{ HAS_PEBS_YMM,	   "pebs-ymm",	  "YMM in PEBS records" },
	{ HAS_PEBS_ZMM,	   "pebs-zmm",	  "ZMM in PEBS records" },
	{ HAS_PEBS_OPMASK, "pebs-opmask", "OPMASK in PEBS records" },
	{ HAS_PEBS_EGPR,   "pebs-egpr",	  "R16-R31 in PEBS records" },
	{ HAS_PEBS_SSP,	   "pebs-ssp",	  "SSP in PEBS records" },
	{ HAS_MEM_LOADS,   "mem-loads",	  "a mem-loads event in sysfs" },
	{ HAS_ROOT,	   "root",	  "root" },
	{ HAS_SMP,	   "smp",	  "two CPUs" },
	{ HAS_STABLE_TSC,  "tsc",	  "a perf clock based on a stable TSC" },
	{ HAS_TRACEFS,	   "tracefs",	  "tracefs at " TRACEFS },
	{ HAS_KPROBE,	   "kprobe",	  "CONFIG_KPROBE_EVENTS" },
	{ HAS_UPROBE,	   "uprobe",	  "CONFIG_UPROBE_EVENTS" },
	{ HAS_BPF,	   "bpf",	  "CONFIG_BPF_SYSCALL" },
	{ HAS_KVM,	   "kvm",	  "/dev/kvm" },
	{ HAS_IA32,	   "ia32",	  "32-bit system calls" },
	{ HAS_AESNI,	   "aesni",	  "AF_ALG with the AES-NI driver" },
	{ HAS_HOTPLUG,	   "hotplug",	  "a CPU that can go offline" },
	{ HAS_PM_TEST,	   "pm-test",	  "CONFIG_PM_DEBUG and suspend to RAM" },
	{ HAS_FAIL_NTH,	   "fail-nth",	  "slab and page fault injection in debugfs" },
	{ HAS_FLAGS,	   "flags",	  "CONFIG_PERF_SIMD_REGS_FLAGS" },
	{ HAS_CONSENT,	   "consent",	  "-D, since it disturbs the machine" },
	{ HAS_MSR,	   "msr",	  "CONFIG_X86_MSR, and the right to use it" },
	{ HAS_ARCH_PEBS,   "arch-pebs",	  "architectural PEBS" },
	{ HAS_PEBS_COUNTS, "pebs-counts", "counter values in PEBS records" },
	{ HAS_LBR_COUNTS,  "lbr-counts", "counter values in LBR entries" },
};

struct cpuid {
	u32 eax, ebx, ecx, edx;
};

static u64 features, consent;
static const char *current_pmu;
static cpu_set_t usable_cpus;

const char *read_file(const char *path, ...)
{
	static char text[1 << 17];
	char name[PATH_MAX];
	va_list args;
	size_t size;
	FILE *file;

	va_start(args, path);
	vsnprintf(name, sizeof(name), path, args);
	va_end(args);

	file = fopen(name, "r");
	if (!file)
		return NULL;
	size = fread(text, 1, sizeof(text) - 1, file);
	fclose(file);
	text[size] = '\0';
	return text;
}

bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) == (ssize_t)strlen(text);
	close(fd);
	return written;
}

u64 parse_number(const char *text)
{
	char *end;
	u64 number = strtoull(text, &end, 0);

	require(isdigit(*text) && (!*end || *end == '\n'), "'%s' is not a number", text);
	return number;
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; at && (at = strstr(at, word)); at++) {
		if ((at == text || isspace(at[-1])) && isspace(at[strlen(word)]))
			return true;
	}
	return false;
}

/* Looks for @cpu in a list such as "0-3,8". */
static bool lists_cpu(const char *list, int cpu)
{
	while (list && isdigit(*list)) {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
		list = *end == ',' ? end + 1 : NULL;
	}
	return false;
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

const char *core_pmu_of(int cpu)
{
	static const char * const hybrid_pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	const char * const *pmu;

	for_each_in(pmu, hybrid_pmus) {
		if (lists_cpu(read_file(PMU_DEVICES "/%s/cpus", *pmu), cpu))
			return *pmu;
	}
	return exists(PMU_DEVICES "/cpu") ? "cpu" : NULL;
}

const char *core_pmu(void)
{
	return current_pmu;
}

u32 pmu_type(const char *pmu)
{
	const char *type = read_file(PMU_DEVICES "/%s/type", pmu);

	require(type, "there is no PMU called %s", pmu);
	return parse_number(type);
}

int nr_usable_cpus(void)
{
	return CPU_COUNT(&usable_cpus);
}

int usable_cpu(int index)
{
	index %= nr_usable_cpus();
	for (int cpu = 0; ; cpu++) {
		if (CPU_ISSET(cpu, &usable_cpus) && !index--)
			return cpu;
	}
}

int removable_cpu(void)
{
	int found = -1;

	for (int i = 0; i < nr_usable_cpus(); i++) {
		int cpu = usable_cpu(i);

		if (read_file(CPU_DEVICES "/cpu%d/online", cpu) &&
		    (found < 0 || core_pmu_of(cpu) == current_pmu))
			found = cpu;
	}
	return found;
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];

	require(consent, "a test that takes a CPU offline must need HAS_CONSENT");
	snprintf(path, sizeof(path), CPU_DEVICES "/cpu%d/online", cpu);
	require(write_file(path, online ? "1" : "0"), "%s: %s", path, strerror(errno));
}

static int open_msrs(int cpu)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	return open(path, O_RDWR);
}

u64 read_msr(u32 msr)
{
	int fd = must(open_msrs(sched_getcpu()));
	u64 value;

	must(pread(fd, &value, sizeof(value), msr));
	close(fd);
	return value;
}

void write_msr(u32 msr, u64 value)
{
	int fd = must(open_msrs(sched_getcpu()));

	require(consent, "a test that writes an MSR must need HAS_CONSENT");
	must(pwrite(fd, &value, sizeof(value), msr));
	close(fd);
}

static bool has_msrs(void)
{
	int fd = open_msrs(sched_getcpu());

	return fd >= 0 && !close(fd);
}

/* Zeros for a leaf that does not exist. */
static struct cpuid cpuid(u32 leaf, u32 subleaf)
{
	struct cpuid r = {};

	__get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
	return r;
}

static u64 feature_if(u64 feature, bool present)
{
	return present ? feature : 0;
}

static bool has_all(u64 mask, u64 bits)
{
	return (mask & bits) == bits;
}

static u64 state_features(void)
{
	const char *cpuinfo = read_file("/proc/cpuinfo");
	u64 xcr0 = enabled_xfeatures();

	return feature_if(HAS_YMM, xcr0 & BIT_ULL(XFEATURE_YMM)) |
	       feature_if(HAS_ZMM, xcr0 & BIT_ULL(XFEATURE_HI16_ZMM)) |
	       feature_if(HAS_APX, xcr0 & BIT_ULL(XFEATURE_APX)) |
	       feature_if(HAS_AVX2, has_word(cpuinfo, "avx2")) |
	       feature_if(HAS_AVX512BW, has_word(cpuinfo, "avx512bw")) |
	       feature_if(HAS_SHSTK, has_word(cpuinfo, "user_shstk"));
}

static u64 arch_pebs_features(u64 state)
{
	u32 groups = cpuid(LEAF_PERFMON_EXT, SUBLEAF_PEBS_GROUPS).ebx;
	struct cpuid counters = cpuid(LEAF_PERFMON_EXT, SUBLEAF_PEBS_COUNTERS);

	if (!has_all(groups, PEBS_GROUP_GPR | PEBS_GROUP_XMM) || !enabled_xfeatures())
		return 0;

	return HAS_PEBS | HAS_ARCH_PEBS | feature_if(HAS_PDIST, counters.ebx || counters.edx) |
	       feature_if(HAS_PEBS_COUNTS, has_all(groups, PEBS_GROUP_COUNTS)) |
	       feature_if(HAS_PEBS_SSP, state & HAS_SHSTK) |
	       feature_if(HAS_PEBS_YMM, (state & HAS_YMM) && (groups & PEBS_GROUP_YMMH)) |
	       feature_if(HAS_PEBS_EGPR, (state & HAS_APX) && (groups & PEBS_GROUP_EGPR)) |
	       feature_if(HAS_PEBS_OPMASK, (state & HAS_ZMM) && (groups & PEBS_GROUP_OPMASK)) |
	       feature_if(HAS_PEBS_ZMM, (state & HAS_ZMM) &&
			  has_all(groups, PEBS_GROUP_YMMH | PEBS_GROUP_ZMMH | PEBS_GROUP_HI16_ZMM));
}

static u64 pebs_features(u64 state)
{
	bool has_ext_leaf = cpuid(7, 1).eax & BIT_ULL(8);
	u8 perfmon_version = cpuid(LEAF_PERFMON, 0).eax;

	if (has_ext_leaf && has_all(cpuid(LEAF_PERFMON_EXT, 0).eax,
				    BIT_ULL(SUBLEAF_PEBS_GROUPS) | BIT_ULL(SUBLEAF_PEBS_COUNTERS)))
		return arch_pebs_features(state);

	/* Adaptive PEBS came with version 5. The MSR that says so is for root only. */
	if (perfmon_version < 5 || !has_word(read_file("/proc/cpuinfo"), "pebs"))
		return 0;

	return HAS_PEBS | HAS_ADAPTIVE | HAS_PDIST |
	       feature_if(HAS_PEBS_COUNTS,
			  (state & HAS_MSR) && PEBS_FORMAT(read_msr(MSR_PERF_CAPABILITIES)) == 6);
}

static u64 pmu_features(u64 state)
{
	if (!current_pmu)
		return 0;
	if (cpuid(0, 0).ebx != signature_INTEL_ebx)
		return HAS_PMU | feature_if(HAS_IBS, exists(PMU_DEVICES "/ibs_op"));

	return HAS_PMU | HAS_INTEL_PMU | pebs_features(state) |
	       feature_if(HAS_LBR, cpuid(7, 0).edx & BIT_ULL(19)) |
	       feature_if(HAS_LBR_COUNTS, cpuid(LEAF_LBR, 0).ecx & LBR_COUNTERS) |
	       feature_if(HAS_MEM_LOADS,
			  read_file(PMU_DEVICES "/%s/events/mem-loads", current_pmu)) |
	       feature_if(HAS_HYBRID, lists_cpu(read_file(PMU_DEVICES "/cpu_core/cpus"), 0) &&
			  exists(PMU_DEVICES "/cpu_atom"));
}

static bool perf_clock_is_tsc(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *page;
	bool stable;

	require(fd >= 0, "perf_event_open: %s; see kernel.perf_event_paranoid", strerror(errno));
	page = must(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0));
	stable = page->cap_user_time_zero;
	munmap(page, getpagesize());
	close(fd);
	return stable;
}

static bool has_af_alg(void)
{
	int fd = socket(AF_ALG, SOCK_SEQPACKET, 0);

	return fd >= 0 && !close(fd);
}

/* The flags cannot be probed, since a kernel without them ignores them. MXCSR comes with them. */
static bool has_simd_flags(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.sample_type = PERF_SAMPLE_REGS_USER,
		.sample_regs_user = BIT_ULL(PERF_REG_X86_MXCSR),
		.sample_simd_regs_enabled = PERF_SAMPLE_SIMD_ENABLED,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd >= 0 && !close(fd);
}

static u64 kernel_features(void)
{
	const char *cmdline = read_file("/proc/cmdline");
	bool ia32_off = has_word(cmdline, "ia32_emulation=0") ||
			has_word(cmdline, "ia32_emulation=false");

	return feature_if(HAS_ROOT, !geteuid()) |
	       feature_if(HAS_MSR, has_msrs()) |
	       feature_if(HAS_SMP, nr_usable_cpus() > 1) |
	       feature_if(HAS_STABLE_TSC, perf_clock_is_tsc()) |
	       feature_if(HAS_TRACEFS, exists(TRACEFS "/events")) |
	       feature_if(HAS_KPROBE, exists(PMU_DEVICES "/kprobe")) |
	       feature_if(HAS_UPROBE, exists(PMU_DEVICES "/uprobe")) |
	       feature_if(HAS_BPF, exists("/proc/sys/kernel/unprivileged_bpf_disabled")) |
	       feature_if(HAS_KVM, exists("/dev/kvm")) |
	       feature_if(HAS_IA32, exists("/proc/sys/abi/vsyscall32") && !ia32_off) |
	       feature_if(HAS_AESNI, has_af_alg() &&
			  has_word(read_file("/proc/crypto"), "ecb-aes-aesni")) |
	       feature_if(HAS_HOTPLUG, nr_usable_cpus() > 1 && removable_cpu() >= 0) |
	       feature_if(HAS_PM_TEST, exists("/sys/power/pm_test") &&
			  read_file("/sys/power/mem_sleep") &&
			  strstr(read_file("/sys/power/mem_sleep"), "deep")) |
	       feature_if(HAS_FAIL_NTH, exists("/proc/self/fail-nth") &&
			  exists("/sys/kernel/debug/failslab") &&
			  exists("/sys/kernel/debug/fail_page_alloc")) |
	       feature_if(HAS_FLAGS, has_simd_flags());
}

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	require(!sched_setaffinity(0, sizeof(set), &set), "cannot run on CPU %d: %s", cpu,
		strerror(errno));
}

void machine_move_to(int cpu)
{
	static u64 shared;

	if (!nr_usable_cpus())
		must(sched_getaffinity(0, sizeof(usable_cpus), &usable_cpus));
	pin_to(cpu);
	current_pmu = core_pmu_of(cpu);
	if (!shared)
		shared = state_features() | kernel_features();
	features = shared | consent | pmu_features(shared);
}

void machine_give_consent(void)
{
	consent = HAS_CONSENT;
}

bool machine_has(u64 wanted)
{
	return has_all(features, wanted);
}

const char *machine_lacks(u64 wanted)
{
	const struct feature_name *entry;

	for_each_in(entry, feature_names) {
		if (entry->feature & wanted & ~features)
			return entry->description;
	}
	return NULL;
}

static u64 parse_feature(const char *name)
{
	const struct feature_name *entry;

	for_each_in(entry, feature_names) {
		if (!strcmp(entry->name, name))
			return entry->feature;
	}
	for_each_in(entry, feature_names)
		ksft_print_msg("%-12s %s\n", entry->name, entry->description);
	fail("'%s' is none of these features", name);
}

u64 parse_features(char *names)
{
	u64 mask = 0;

	for (char *name = strtok(names, ","); name; name = strtok(NULL, ","))
		mask |= parse_feature(name);
	return mask;
}
