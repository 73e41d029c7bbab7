// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "harness.h"
#include "machine.h"
#include "shstk.h"

#define DEFAULT_TIMEOUT_S	180

struct test {
	void (*run)(const struct variant *variant);
	struct variant variant;
	u64 needs;
	char *name;
};

struct setting {
	char path[128];
	char value[64];
};

static struct test *tests;
static unsigned int nr_tests;
static struct setting settings[8];
static unsigned int nr_settings;
static unsigned int timeout_s = DEFAULT_TIMEOUT_S;

void add_test(void (*run)(const struct variant *), u64 needs, const void *row,
	      const void *column, const char *name, ...)
{
	struct test test = { run, { row, column }, needs };
	va_list args;

	va_start(args, name);
	must(vasprintf(&test.name, name, args));
	va_end(args);

	tests = reallocarray(tests, nr_tests + 1, sizeof(*tests));
	require(tests, "out of memory");
	tests[nr_tests++] = test;
}

pid_t fork_helper(void)
{
	pid_t pid = must(fork());

	if (!pid) {
		nr_settings = 0;
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	}
	return pid;
}

void require_success(pid_t helper)
{
	int status;

	must(waitpid(helper, &status, 0));
	require(!status, "a helper ended with status %#x", status);
}

void become_nobody(void)
{
	pid_t pid = fork_helper();

	if (pid) {
		require_success(pid);
		exit(KSFT_PASS);
	}
	must(setgroups(0, NULL));
	must(setgid(NOBODY));
	must(setuid(NOBODY));
	/* The change of user has reset both. */
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	must(prctl(PR_SET_DUMPABLE, 1));
}

static void restore_settings(void)
{
	while (nr_settings) {
		struct setting *setting = &settings[--nr_settings];

		if (!write_file(setting->path, setting->value))
			ksft_print_msg("cannot restore %s\n", setting->path);
	}
}

void override_setting(const char *path, const char *value)
{
	struct setting *old = &settings[nr_settings];
	const char *text = read_file("%s", path);
	const char *chosen;

	require(machine_has(HAS_CONSENT), "a test that changes %s must need HAS_CONSENT", path);
	require(nr_settings < ARRAY_SIZE(settings), "too many settings");
	require(text, "cannot read %s", path);

	/* A list of choices has the current one in brackets. */
	chosen = strchr(text, '[');
	if (chosen)
		text = chosen + 1;
	snprintf(old->value, sizeof(old->value), "%.*s", (int)strcspn(text, "]\n"), text);
	snprintf(old->path, sizeof(old->path), "%s", path);

	require(write_file(path, value), "writing %s to %s: %s", value, path, strerror(errno));
	nr_settings++;
}

void throttle_early(void)
{
	/* The rate can only be set while the limit on CPU time is in force. */
	override_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "99");
	override_setting("/proc/sys/kernel/perf_event_max_sample_rate", "1000");
	override_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

static void time_out(int signal)
{
	fail("no result after %u s", timeout_s);
}

static __noreturn void run_in_child(const struct test *test)
{
	atexit(restore_settings);
	signal(SIGALRM, time_out);
	alarm(timeout_s);
	if (machine_has(HAS_SHSTK))
		require_eq(shstk_enable(), 0);
	test->run(&test->variant);
	exit(KSFT_PASS);
}

/* Without the right to read the log, reads fail and it looks clean. */
int open_kernel_log(void)
{
	int kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	lseek(kmsg, 0, SEEK_END);
	return kmsg;
}

bool kernel_complained(int kmsg)
{
	static const char * const complaints[] = {
		"WARNING:", "BUG:", "UBSAN:", "Uhhuh", "unchecked MSR access", "irq loop stuck",
	};
	const char * const *complaint;
	bool found = false;
	char line[2048];
	ssize_t size;

	while ((size = read(kmsg, line, sizeof(line) - 1)) > 0) {
		line[size] = '\0';
		for_each_in(complaint, complaints) {
			if (strstr(line, *complaint)) {
				ksft_print_msg("kernel: %s", line);
				found = true;
			}
		}
	}
	return found;
}

static void run_test(const struct test *test, int kmsg)
{
	const char *lacking = machine_lacks(test->needs);
	bool complained;
	int status;
	pid_t pid;

	if (lacking) {
		ksft_test_result_code(KSFT_SKIP, test->name, "needs %s", lacking);
		return;
	}

	pid = fork_helper();
	if (!pid)
		run_in_child(test);
	must(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		ksft_print_msg("%s\n", strsignal(WTERMSIG(status)));
	complained = kernel_complained(kmsg);
	ksft_test_result(!status && !complained, "%s\n", test->name);
}

static void select_tests(u64 features, char **patterns)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < nr_tests; i++) {
		bool wanted = !*patterns;

		for (char **pattern = patterns; *pattern; pattern++)
			wanted |= !fnmatch(*pattern, tests[i].name, 0);
		if (wanted && !(tests[i].needs & ~features))
			tests[kept++] = tests[i];
	}
	nr_tests = kept;
}

static __noreturn void usage(const char *program)
{
	fprintf(stderr,
		"Usage: %s [-D] [-l] [-c CPU] [-m FEATURE,...] [-t SECONDS] [PATTERN...]\n"
		"Runs the tests whose names match a shell pattern; by default, all.\n"
		"  -D  also disturb the machine: take CPUs offline, suspend, change sysctls\n"
		"  -l  only list them\n"
		"  -c  run on this CPU, and so on its PMU in a hybrid machine\n"
		"  -m  leave out the tests that need other features than these\n"
		"  -t  time limit of one test, 0 for none (default %d)\n",
		program, DEFAULT_TIMEOUT_S);
	exit(KSFT_FAIL);
}

int run_tests(int argc, char **argv)
{
	int option, kmsg, cpu = sched_getcpu();
	u64 features = ~0ULL;
	bool list = false;

	while ((option = getopt(argc, argv, "Dlc:m:t:")) != -1) {
		switch (option) {
		case 'D':
			machine_give_consent();
			break;
		case 'l':
			list = true;
			break;
		case 'c':
			cpu = parse_number(optarg);
			break;
		case 'm':
			features = parse_features(optarg);
			break;
		case 't':
			timeout_s = parse_number(optarg);
			break;
		default:
			usage(argv[0]);
		}
	}
	select_tests(features, argv + optind);

	if (list) {
		for (unsigned int i = 0; i < nr_tests; i++)
			puts(tests[i].name);
		return KSFT_PASS;
	}

	ksft_print_header();
	machine_move_to(cpu);
	ksft_set_plan(nr_tests);

	kmsg = open_kernel_log();
	for (unsigned int i = 0; i < nr_tests; i++)
		run_test(&tests[i], kmsg);
	ksft_finished();
}
