#include "capture/checkup.h"

#include <stdarg.h>
#include <sys/utsname.h>

#include "capture/counters.h"
#include "capture/hazards.h"
#include "capture/producer.h"
#include "capture/support.h"
#include "base/text.h"
#include "capture/unknown_runtimes.h"
#include "system/cgroup.h"
#include "system/procfs.h"

struct checkup {
	void (*tell)(const struct finding *finding);
	bool blocked;
};

static PRINTF_LIKE(5, 6) void find(struct checkup *checkup, enum verdict verdict,
				   const char *subject, const char *remedy, const char *format, ...)
{
	char state[512];
	va_list args;

	va_start(args, format);
	vsnprintf(state, sizeof(state), format, args);
	va_end(args);
	checkup->blocked |= verdict == FINDING_BLOCKS;
	checkup->tell(&(struct finding){ verdict, subject, state, verdict ? remedy : NULL });
}

static void check_permissions(struct checkup *checkup)
{
	bool all = true;

	for (const struct capability *it = support__capabilities(); it->name; it++) {
		if (support__has_capability(it->number))
			continue;
		all = false;
		find(checkup, it->without ? FINDING_LIMITS : FINDING_BLOCKS, "permissions",
		     "Run with sudo, or grant the capability.", "no %s: %s", it->name,
		     it->without ?: "nothing can be recorded");
		if (!it->without)
			return;
	}
	if (all)
		find(checkup, FINDING_GOOD, "permissions", NULL,
		     "every capability that recording uses");
}

static void check_system(struct checkup *checkup)
{
	bool btf = support__has_btf(), proc = procfs__is_ours(), locked = support__is_locked_down();

	find(checkup, btf ? FINDING_GOOD : FINDING_BLOCKS, "BTF",
	     "Mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y.",
	     "/sys/kernel/btf/vmlinux is %s", btf ? "there" : "missing");
	find(checkup, proc ? FINDING_GOOD : FINDING_BLOCKS, "/proc",
	     "Run `mount -t proc proc /proc`.", "%s",
	     proc ? "belongs to this pid namespace" : "missing, or another pid namespace's");
	find(checkup, locked ? FINDING_BLOCKS : FINDING_GOOD, "lockdown",
	     "Boot with lockdown=integrity, or without lockdown.", "%s",
	     locked ? "confidentiality: BPF may not read the kernel" : "does not forbid profiling");
}

static void check_hazards(struct checkup *checkup)
{
	const struct hazard *hazard = hazards__find();

	if (hazard)
		find(checkup, FINDING_BLOCKS, "kernel bugs", hazard->remedy, "%s", hazard->cause);
	else
		find(checkup, FINDING_GOOD, "kernel bugs", NULL,
		     "none of those that let sampling freeze a machine");
}

/* With no task marked, the programs tell nothing about anyone. */
static int try_source(enum mapping_source source)
{
	AUTO(producer__free) struct producer *producer = NULL;

	return producer__try(&(struct producer_options){ .filter = WIRE_FILTER_MARKS,
							 .ring_size = MIN_RING_SIZE,
							 .stack_limit = MIN_STACK_LIMIT,
							 .cpu_slots = 1,
							 .event_count = 1,
							 .mappings = source },
			     &producer);
}

static void check_programs(struct checkup *checkup, bool try_fentry)
{
	int fentry = try_fentry ? try_source(MAPPINGS_FENTRY) : 0;
	int err = try_fentry && !fentry ? 0 : try_source(MAPPINGS_TRACEPOINTS);

	if (err)
		find(checkup, FINDING_BLOCKS, "mapping source",
		     support__has_recent_bpf()
			     ? "TRUESTACK_DEBUG=1 shows the kernel's reasons."
			     : "Boot Linux 5.10 or later, and run as the host's root.",
		     "none: the BPF programs do not load (%s)", strerror(-err));
	else if (fentry)
		find(checkup, FINDING_LIMITS, "mapping source",
		     "Results are the same, but mapping memory is slower while recording, and on Linux 5.10 every system call is. fentry needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, and a policy that allows it.",
		     "tracepoints; fentry does not load (%s)", strerror(-fentry));
	else
		find(checkup, FINDING_GOOD, "mapping source", NULL,
		     try_fentry ? "fentry" : "tracepoints");
}

static void check_counters(struct checkup *checkup)
{
	long rate = read_number(MAX_SAMPLE_RATE_FILE, 0);
	int clock = counter__probe("cpu-clock"), cycles = counter__probe("cycles");

	if (clock)
		find(checkup, FINDING_BLOCKS, "counters",
		     "Run as root, on a kernel built with CONFIG_PERF_EVENTS=y.",
		     "cpu-clock cannot be opened (%s)", strerror(-clock));
	else
		find(checkup, cycles ? FINDING_LIMITS : FINDING_GOOD, "counters",
		     "Only -e cycles and its kin need them. In a virtual machine, enable the virtual PMU.",
		     "cpu-clock and %s hardware counters", cycles ? "no" : "the");
	find(checkup, rate < 999 ? FINDING_LIMITS : FINDING_GOOD, "sample rate",
	     "Raise kernel.perf_event_max_sample_rate, or pass a lower -F.", "up to %ld a second",
	     rate);
}

static void check_kernel_names(struct checkup *checkup)
{
	long restriction = read_number("/proc/sys/kernel/kptr_restrict", 0);
	char text[16384];
	bool shown = false;

	/* Per-CPU symbols come first, and some of those are at 0 in any case. */
	read_text("/proc/kallsyms", text, sizeof(text));
	for (const char *line = text; line && !shown; line = strchr(line + 1, '\n'))
		shown = strtoull(line, NULL, 16);
	find(checkup, shown ? FINDING_GOOD : FINDING_LIMITS, "kptr_restrict",
	     restriction > 1 ? "Run `sysctl kernel.kptr_restrict=1`."
			     : "Run with sudo, or grant CAP_SYSLOG.",
	     "%ld: kernel frames %s names", restriction, shown ? "have" : "will have no");
}

static void check_cgroups(struct checkup *checkup)
{
	AUTO(cgroups__free) struct cgroups *cgroups = cgroups__new();
	const char *mount = cgroups__mount(cgroups);

	find(checkup, mount ? FINDING_GOOD : FINDING_LIMITS, "cgroup v2",
	     "Run `mount -t cgroup2 none FOLDER`.", "%s",
	     mount ? "mounted" : "not mounted: no -G, and samples have no cgroup");
}

static void tell_unknown(void *context, const struct runtime *runtime, const char *path)
{
	AUTO(free) char *shown = xstrdup(path);

	text_sanitize(shown);
	find(context, FINDING_LIMITS, "runtime", "Its stacks have only native frames.",
	     "%s is running, and is not %s", shown, runtime->versions);
}

bool checkup(bool try_fentry, void (*tell)(const struct finding *finding))
{
	struct checkup checkup = { .tell = tell };
	struct utsname system;

	uname(&system);
	find(&checkup, FINDING_GOOD, "kernel", NULL, "%s on %s", system.release, system.machine);
	check_permissions(&checkup);
	check_system(&checkup);
	if (!checkup.blocked)
		check_hazards(&checkup);
	if (checkup.blocked) {
		find(&checkup, FINDING_LIMITS, "mapping source", "Mend the failures above first.",
		     "not tried, and neither were the counters");
	} else {
		check_programs(&checkup, try_fentry);
		check_counters(&checkup);
	}
	check_kernel_names(&checkup);
	check_cgroups(&checkup);
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		if ((*runtime)->versions)
			find(&checkup, FINDING_GOOD, "frames of", NULL, "%s", (*runtime)->versions);
	unknown_runtimes__list(tell_unknown, &checkup);
	return !checkup.blocked;
}
