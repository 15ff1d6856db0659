/*
 * The events count on CPUs, not on tasks, and the BPF program picks the target. A task's own timer
 * would start afresh in each new process, and never fire in one that lives less than a period.
 */
#include "capture/sampler.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/clock_rate.h"
#include "capture/counters.h"
#include "system/procfs.h"

struct reading {
	uint64_t count, enabled_ns;
};

struct cpu_event {
	int fd;
	uint64_t ticks, enabled_ns; /* when last tended */
};

struct sampler {
	const struct capture_options *options;
	const struct producer *producer;
	uint32_t index; /* of its event */
	bool running;
	uint32_t frequency_hz; /* of a counter: at most what the kernel allows now */
	struct clock_rate clock;
	uint64_t closed_count;
	uint32_t cpu_slots;
	struct cpu_event events[];
};

static struct wire_tally *tally_on(const struct sampler *sampler, uint32_t cpu)
{
	return &producer__cpu(sampler->producer, cpu)->tallies[sampler->index];
}

static int open_cpu(struct sampler *sampler, uint32_t cpu)
{
	const struct capture_options *options = sampler->options;

	if (cpu >= sampler->cpu_slots || sampler->events[cpu].fd >= 0 ||
	    (options->target.cpus.count && !idlist__has(&options->target.cpus, cpu)))
		return 0;
	const struct event_spec *event = &options->events[sampler->index];
	AUTO(close) int fd = counter__open(event, sampler->frequency_hz, options->period, cpu);
	struct wire_tally *state = tally_on(sampler, cpu);

	/* The CPU has just gone offline. */
	if (fd == -ENODEV && !counter__probe(event->what))
		return 0;
	if (fd < 0)
		return fd;
	state->due = (struct wire_ticks){ 0 };
	state->timer_ns = 0;
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		  bpf_program__fd(producer__event_program(sampler->producer, sampler->index))) ||
	    (sampler->running && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)))
		return -errno;
	sampler->events[cpu] = (struct cpu_event){ .fd = move_fd(&fd), .ticks = state->ticks };
	return 0;
}

static int open_online_cpus(struct sampler *sampler)
{
	AUTO(idlist__release) struct idlist online = { 0 };
	int err = sysfs__cpus("online", &online);

	vec_for_each(cpu, &online)
		err = open_cpu(sampler, *cpu) ?: err;
	return err;
}

static int explain(const struct capture_options *options, const char *name, int err)
{
	long max_rate = read_number(MAX_SAMPLE_RATE_FILE, INT32_MAX);

	if (options->frequency_hz > max_rate)
		log_error(
			"the kernel allows at most %ld samples a second; lower -F, or raise kernel.perf_event_max_sample_rate",
			max_rate);
	else if (err == -EACCES || err == -EPERM)
		log_error(
			"the kernel refused to sample (%s); run as root, or with `sysctl kernel.perf_event_paranoid=2`",
			strerror(-err));
	else if (err == -ENOENT || err == -EOPNOTSUPP || err == -ENODEV || err == -EINVAL)
		log_error(
			"this machine has no '%s' counter, as is usual in virtual machines; use -e cpu-clock, the default",
			name);
	else
		log_error("cannot sample '%s': %s", name, strerror(-err));
	return err;
}

int sampler__new(const struct capture_options *options, const struct producer *producer,
		 uint32_t index, uint32_t cpu_slots, struct sampler **out)
{
	AUTO(sampler__free)
	struct sampler *sampler =
		xcalloc(1, sizeof(*sampler) + cpu_slots * sizeof(struct cpu_event));

	sampler->options = options;
	sampler->producer = producer;
	sampler->index = index;
	sampler->cpu_slots = cpu_slots;
	sampler->frequency_hz = options->frequency_hz;
	sampler->clock =
		(struct clock_rate){ .hz = options->frequency_hz, .random = realtime_ns() };
	for (uint32_t cpu = 0; cpu < cpu_slots; cpu++)
		sampler->events[cpu].fd = -1;
	int err = open_online_cpus(sampler);

	if (err)
		return explain(options, options->events[index].name, err);
	*out = MOVE(sampler);
	return 0;
}

void sampler__free(struct sampler *sampler)
{
	for (uint32_t cpu = 0; sampler && cpu < sampler->cpu_slots; cpu++)
		close_auto(&sampler->events[cpu].fd);
	free(sampler);
}

static void set_running(struct sampler *sampler, bool running)
{
	sampler->running = running;
	for (uint32_t cpu = 0; cpu < sampler->cpu_slots; cpu++) {
		if (sampler->events[cpu].fd >= 0)
			ioctl(sampler->events[cpu].fd,
			      running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

/* A clock takes its period in nanoseconds, and a counter its frequency. */
static void set_rate(struct sampler *sampler, uint64_t value)
{
	for (uint32_t cpu = 0; cpu < sampler->cpu_slots; cpu++) {
		if (sampler->events[cpu].fd < 0)
			continue;
		tally_on(sampler, cpu)->timer_ns = value;
		ioctl(sampler->events[cpu].fd, PERF_EVENT_IOC_PERIOD, &value);
	}
}

/*
 * The kernel can lower its limit at any time. A counter above it is stopped for a while, which
 * leaves no trace, so it follows the limit down and each sample stands for more.
 */
static void adjust_rate(struct sampler *sampler)
{
	if (producer__settings(sampler->producer)->events[sampler->index].kind ==
	    WIRE_COUNTER_CLOCK) {
		if (clock_rate__vary(&sampler->clock, monotonic_ns()))
			set_rate(sampler, sampler->clock.period_ns);
		return;
	}
	long limit = read_number(MAX_SAMPLE_RATE_FILE, INT32_MAX);

	if (!sampler->options->period && limit < sampler->frequency_hz) {
		sampler->frequency_hz = limit;
		set_rate(sampler, limit);
	}
}

void sampler__start(struct sampler *sampler)
{
	adjust_rate(sampler);
	set_running(sampler, true);
}

void sampler__stop(struct sampler *sampler)
{
	set_running(sampler, false);
}

static struct reading read_event(const struct cpu_event *event)
{
	struct reading reading;

	if (event->fd < 0 || read(event->fd, &reading, sizeof(reading)) != sizeof(reading))
		return (struct reading){ 0 };
	return reading;
}

/* An event dies, for good, when its CPU goes offline. Its clock then stands still. */
static void close_if_dead(struct sampler *sampler, uint32_t cpu)
{
	struct cpu_event *event = &sampler->events[cpu];
	uint64_t ticks = tally_on(sampler, cpu)->ticks;

	if (event->fd >= 0 && ticks == event->ticks) {
		struct reading reading = read_event(event);

		if (reading.enabled_ns == event->enabled_ns) {
			sampler->closed_count += reading.count;
			close(move_fd(&event->fd));
		}
		event->enabled_ns = reading.enabled_ns;
	}
	event->ticks = ticks;
}

void sampler__tend(struct sampler *sampler)
{
	if (!sampler->running)
		return;
	for (uint32_t cpu = 0; cpu < sampler->cpu_slots; cpu++)
		close_if_dead(sampler, cpu);
	adjust_rate(sampler);
	open_online_cpus(sampler);
}

uint64_t sampler__count(const struct sampler *sampler)
{
	uint64_t count = sampler->closed_count;

	for (uint32_t cpu = 0; cpu < sampler->cpu_slots; cpu++)
		count += read_event(&sampler->events[cpu]).count;
	return count;
}
