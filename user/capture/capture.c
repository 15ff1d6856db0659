/* Puts a capture together, and takes it apart. */
#include "capture/capture_parts.h"
#include "capture/counters.h"
#include "capture/support.h"
#include "system/io.h"

/* The default ring holds about a second of samples of this size. */
#define TYPICAL_SAMPLE_SIZE (4 * KIB)

static uint32_t ring_size(const struct capture *capture)
{
	const struct capture_options *options = capture->options;
	uint64_t a_second =
		TYPICAL_SAMPLE_SIZE * options->frequency_hz * scope__cpu_count(capture->scope);
	uint64_t wanted = options->ring_size ?: min_u64(max_u64(a_second, 8 * MIB), 256 * MIB);
	uint32_t size = MIN_RING_SIZE;

	while (size < wanted)
		size *= 2;
	return size;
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
	if (options->counter)
		settings.counter = counter__kind(options->counter);
	scope__configure(capture->scope, &settings);
	int err = producer__new(&settings, &capture->producer);

	if (err || !options->counter)
		return err;
	return sampler__new(options, capture->producer, settings.cpu_slots, &capture->sampler);
}

static void describe(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	bool fentry = producer__mappings(capture->producer) == MAPPINGS_FENTRY;

	uname(&capture->system);
	capture->info = (struct source_info){
		.event_types = (1U << EVENT_TYPE_COUNT) - 1,
		.frequency_hz = options->frequency_hz,
		.cpu_count = scope__cpu_count(capture->scope),
		.start_ns = monotonic_ns(),
		.start_realtime_ns = realtime_ns(),
		.counters = { options->counter, OFF_CPU_COUNTER },
		.counter_count = options->counter ? 1 + options->off_cpu : 0,
		.hostname = capture->system.nodename,
		.kernel_release = capture->system.release,
		.mapping_source = fentry ? "fentry" : "tracepoints",
		.target = "",
	};
}

int capture__new(const struct capture_options *options, struct catalog *catalog,
		 struct capture **out)
{
	int err = support__check();

	if (err)
		return err;
	AUTO(capture__free) struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->options = options;
	capture->hooks.read_again = capture__read_again;
	capture->cgroups = cgroups__new();
	err = scope__new(&options->target, capture->cgroups, &capture->scope);
	if (err)
		return err;
	raise_descriptor_limit(); /* one is held for every mapped file */
	capture->tracker = tracker__new(&capture->hooks);
	if (options->counter) {
		capture->kernel_hooks =
			(struct kernel_hooks){ kernel_text__new(), capture__refresh_kernel_text };
		capture->text_watch = text_watch__new(capture->kernel_hooks.text);
		capture->kernel = kernel_symbolizer__new(catalog, &capture->kernel_hooks);
		capture->samples =
			samples__new(catalog, capture->tracker, capture->cgroups, capture->kernel);
		capture->file_pool = pool__new();
		capture->headcount = headcount__new();
	}
	if (options->off_cpu)
		capture->waits = waits__new(capture->samples, capture->kernel,
					    tracker__model(capture->tracker));
	err = start_producer(capture);
	if (err)
		return err;
	if (options->counter) {
		kernel_symbolizer__watching(capture->kernel);
		samples__advise(capture->samples, capture->producer);
	}
	capture->snapshot_pool = pool__new();
	capture->files = files__new(capture->producer, capture->file_pool);
	if (options->save_files)
		files__start_saving(capture->files);
	err = drain__new(capture->producer, capture->files,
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
	sampler__free(capture->sampler);
	if (capture->producer)
		producer__detach(capture->producer);
	bool snapshots_ended = pool__free(capture->snapshot_pool);

	drain__free(capture->drain);
	waits__free(capture->waits);
	samples__free(capture->samples);
	kernel_symbolizer__free(capture->kernel);
	text_watch__free(capture->text_watch);
	kernel_text__free(capture->kernel_hooks.text);
	tracker__free(capture->tracker);
	files__finish_saving(capture->files);
	if (pool__free(capture->file_pool) && snapshots_ended) {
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
