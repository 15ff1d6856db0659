#include "capture/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Asks the processor for the very instruction. Higher levels exist only for some events. */
#define MOST_PRECISE 2

struct counter {
	const char *name;
	uint32_t type, config;
};

#define SOFTWARE(name, config)                                   \
	{                                                        \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config \
	}
#define HARDWARE(name, config)                                   \
	{                                                        \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config \
	}

static const struct counter counters[] = {
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", CPU_CLOCK), /* the same thing, once idle time is set apart */
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
};

static const struct counter *find_counter(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (!strcmp(name, counters[i].name))
			return &counters[i];
	}
	return NULL;
}

bool counter__exists(const char *name)
{
	return find_counter(name);
}

char *counter__names(struct near_words *near)
{
	char *names = xstrdup(counters[0].name);

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		near_words__offer(near, counters[i].name);
	for (size_t i = 1; i < ARRAY_SIZE(counters); i++) {
		AUTO(free) char *earlier = names;

		names = xasprintf("%s, %s", earlier, counters[i].name);
	}
	return names;
}

static enum wire_counter kind_of(const char *name)
{
	const struct counter *counter = find_counter(name);

	if (counter->type == PERF_TYPE_HARDWARE)
		return WIRE_COUNTER_HARDWARE;
	return counter->config == PERF_COUNT_SW_CPU_CLOCK ? WIRE_COUNTER_CLOCK
							  : WIRE_COUNTER_SOFTWARE;
}

struct wire_event counter__describe(const struct event_spec *event,
				    const struct capture_options *options)
{
	struct wire_event described = { WIRE_COUNTER_PROBE, .has_syscall = event->syscall >= 0,
					.syscall = event->syscall, .period = options->period };

	if (event->kind != EVENT_IS_UPROBE && event->kind != EVENT_IS_USDT)
		described.kind = event->kind == EVENT_IS_COUNTER ? kind_of(event->what)
								 : WIRE_COUNTER_TRACEPOINT;
	/* A clock must see every tick to know which were missed, so it leaves them out itself. */
	if (described.kind == WIRE_COUNTER_CLOCK) {
		described.period = NS_PER_SEC / options->frequency_hz;
		described.skips_user = event->skips_user;
		described.skips_kernel = event->skips_kernel;
	}
	return described;
}

static int open_event(const struct event_spec *event, uint32_t frequency_hz, uint64_t period,
		      int pid, int cpu)
{
	const struct counter *counter = find_counter(event->what);
	bool is_clock = kind_of(event->what) == WIRE_COUNTER_CLOCK;
	bool hardware = counter->type == PERF_TYPE_HARDWARE;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->type,
		.config = counter->config,
		.freq = is_clock || !period,
		.sample_freq = is_clock || !period ? frequency_hz : period,
		.exclude_user = !is_clock && event->skips_user,
		.exclude_kernel = !is_clock && event->skips_kernel,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = true,
		/* A guest's counts would all go to the KVM function that entered it. */
		.exclude_guest = hardware,
		.precise_ip = hardware ? MOST_PRECISE : 0,
	};

	for (;; attr.precise_ip--) {
		/* On a precise event, the kernel takes our program only beside its own chain. */
		attr.sample_type = attr.precise_ip ? PERF_SAMPLE_CALLCHAIN : 0;
		int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || !attr.precise_ip)
			return fd < 0 ? -errno : fd;
	}
}

int counter__open(const struct event_spec *event, uint32_t frequency_hz, uint64_t period, int cpu)
{
	return open_event(event, frequency_hz, period, -1, cpu);
}

int counter__probe(const char *name)
{
	struct event_spec event = { 0 };

	snprintf(event.what, sizeof(event.what), "%s", name);
	AUTO(close) int fd = open_event(&event, 1, 0, 0, -1);

	return fd < 0 ? fd : 0;
}
