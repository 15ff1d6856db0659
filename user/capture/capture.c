/* Puts a capture together, and takes it apart. */
#include <errno.h>

#include "base/log.h"
#include "capture/capture_parts.h"
#include "capture/counters.h"
#include "capture/support.h"
#include "system/io.h"

/* The default ring holds about a second of samples of this size. */
#define TYPICAL_SAMPLE_SIZE (4 * KIB)
/* Hits and allocations come in bursts, at any rate. */
#define BURST_RING_SIZE (64 * MIB)

_Static_assert(MAX_EVENTS == WIRE_EVENTS, "a program for each");

static uint32_t ring_size(const struct capture *capture)
{
	const struct capture_options *options = capture->options;
	uint64_t a_second =
		TYPICAL_SAMPLE_SIZE * options->frequency_hz * scope__cpu_count(capture->scope);
	bool has_bursts = options->alloc_gap || options->period;

	for (size_t i = 0; i < options->event_count; i++)
		has_bursts |= options->events[i].kind != EVENT_IS_COUNTER;
	uint64_t usual =
		options->saves_memory ? max_u64(4 * MIB, 4 * options->stack_limit) : 8 * MIB;
	uint64_t least = has_bursts ? BURST_RING_SIZE : usual;
	uint64_t wanted = options->ring_size ?: min_u64(max_u64(a_second, least), 256 * MIB);
	uint32_t size = MIN_RING_SIZE;

	while (size < wanted)
		size *= 2;
	return size;
}

static uint8_t add_counter(struct source_info *info, const char *name)
{
	info->counters[info->counter_count] = name;
	return info->counter_count++;
}

/* The run queue follows blocked time, and `live` follows `alloc`. */
static void list_counters(struct capture *capture, struct producer_options *settings)
{
	const struct capture_options *options = capture->options;
	struct source_info *info = &capture->info;

	for (size_t i = 0; i < options->event_count; i++)
		add_counter(info, options->events[i].name);
	if (options->alloc_gap) {
		settings->alloc_counter = add_counter(info, ALLOC_COUNTER);
		add_counter(info, LIVE_COUNTER);
	}
	if (options->off_cpu)
		settings->wait_counter = add_counter(info, OFF_CPU_COUNTER);
	if (options->wall) {
		add_counter(info, RUN_QUEUE_COUNTER);
		add_counter(info, WALL_COUNTER);
	}
	if (options->off_cpu)
		settings->waker_counter = add_counter(info, WAKER_COUNTER);
}

static int start_producer(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	struct producer_options settings = { .ring_size = ring_size(capture),
					     .wait_hz =
						     options->off_cpu ? options->frequency_hz : 0,
					     .mappings = options->mappings };

	/* A sample that could never fit is better cut than dropped. */
	settings.stack_limit = min_u64(options->stack_limit, settings.ring_size / 4) & ~7ULL;
	settings.frequency_hz = options->frequency_hz;
	settings.event_count = options->event_count;
	for (size_t i = 0; i < options->event_count; i++)
		settings.events[i] = counter__describe(&options->events[i], options);
	settings.times_queues = options->wall;
	settings.alloc_gap = options->alloc_gap;
	list_counters(capture, &settings);
	scope__configure(capture->scope, &settings);
	int err = producer__new(&settings, &capture->producer);

	if (!err && producer__settings(capture->producer)->has_probes)
		err = probes__new(options, capture->producer, &capture->probes);
	return err
		       ?: sampling__open(&capture->sampling, options, capture->producer,
					 settings.cpu_slots);
}

static void describe(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	bool fentry = producer__mappings(capture->producer) == MAPPINGS_FENTRY;

	const struct source_info listed = capture->info;

	uname(&capture->system);
	capture->info = (struct source_info){
		.event_types = (1U << EVENT_TYPE_COUNT) - 1,
		.frequency_hz = options->frequency_hz,
		.cpu_count = scope__cpu_count(capture->scope),
		.start_ns = monotonic_ns(),
		.start_realtime_ns = realtime_ns(),
		.counter_count = listed.counter_count,
		.hostname = capture->system.nodename,
		.kernel_release = capture->system.release,
		.mapping_source = fentry ? "fentry" : "tracepoints",
		.target = "",
	};
	memcpy(capture->info.counters, listed.counters, sizeof(listed.counters));
}

int capture__new(const struct capture_options *options, struct catalog *catalog,
		 struct capture **out)
{
	int err = support__check();

	if (err)
		return err;
	if (options->alloc_gap && !support__has_cookies())
		return log_fail(
			-ENOTSUP,
			"--alloc needs Linux 5.15 or later, with uprobes; boot a newer kernel");
	AUTO(capture__free) struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->options = options;
	capture->hooks.read_again = capture__read_again;
	capture->cgroups = cgroups__new();
	err = scope__new(&options->target, capture->cgroups, &capture->scope);
	if (err)
		return err;
	raise_descriptor_limit(); /* one is held for every mapped file */
	capture->tracker = tracker__new(&capture->hooks);
	if (capture_options__samples(options)) {
		capture->kernel_hooks =
			(struct kernel_hooks){ kernel_text__new(), capture__refresh_kernel_text };
		capture->text_watch = text_watch__new(capture->kernel_hooks.text);
		capture->kernel = kernel_symbolizer__new(catalog, &capture->kernel_hooks,
							 options->saves_memory);
		capture->samples =
			samples__new(catalog, capture->tracker, capture->cgroups, capture->kernel);
		capture->file_pool = pool__new();
		capture->headcount = headcount__new();
	}
	if (options->off_cpu)
		capture->waits = waits__new(capture->samples, capture->kernel, capture->tracker,
					    catalog, options->wall);
	err = start_producer(capture);
	if (err)
		return err;
	if (capture_options__samples(options)) {
		kernel_symbolizer__watching(capture->kernel);
		samples__advise(capture->samples, capture->producer);
	}
	if (options->alloc_gap)
		capture->heap =
			heap__new(capture->samples, capture->tracker, catalog, capture->producer);
	capture->snapshot_pool = pool__new();
	capture->files = files__new(capture->producer, capture->file_pool, options->saves_memory);
	if (options->save_files)
		files__start_saving(capture->files);
	err = drain__new(capture->producer, capture->files, capture->probes,
			 options->off_cpu ? 0 : options->sleep_ns, &capture->drain);
	if (err)
		return err;
	describe(capture);
	*out = MOVE(capture);
	return 0;
}

void capture__free(struct capture *capture)
{
	if (!capture)
		return;
	sampling__close(&capture->sampling);
	if (capture->producer)
		producer__detach(capture->producer);
	bool snapshots_ended = pool__free(capture->snapshot_pool);

	drain__free(capture->drain);
	bool probes_ended = probes__free(capture->probes);

	heap__free(capture->heap);
	waits__free(capture->waits);
	samples__free(capture->samples);
	kernel_symbolizer__free(capture->kernel);
	text_watch__free(capture->text_watch);
	kernel_text__free(capture->kernel_hooks.text);
	tracker__free(capture->tracker);
	files__finish_saving(capture->files);
	if (pool__free(capture->file_pool) && snapshots_ended && probes_ended) {
		files__free(capture->files);
		producer__free(capture->producer);
	}
	scope__free(capture->scope);
	cgroups__free(capture->cgroups);
	free(capture);
}

struct source_info *capture__info(struct capture *capture)
{
	return &capture->info;
}

struct jit *capture__jit(struct capture *capture)
{
	return samples__jit(capture->samples);
}

void capture__cut_waits(struct capture *capture, uint64_t first_ns, uint64_t step_ns)
{
	capture->seam_ns = first_ns;
	capture->seam_step_ns = step_ns;
}
