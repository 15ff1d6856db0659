#include "capture/producer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "capture/copies.h"
#include "capture/hooks.h"
#include "capture/preemption.h"
#include "capture/programs.h"
#include "capture/support.h"
#include "capture/walkers.h"
#include "system/procfs.h"

#define MAX_VDSO_SIZE (256 * KIB)
#define HEAP_THREADS 16384 /* as in bpf/heap.h */
#define MAX_LIVE_BLOCKS MIB
#define MAX_WAITING_THREADS 131072

struct producer {
	struct producer_bpf *bpf;
	bool has_sessions;
	enum hook_use source; /* of mapping events */
	struct copies copies;
	struct wire_cpu *cpus;
	uint32_t cpu_slots;
	struct interpreter_tables *interpreters;
	uint32_t walkers; /* a bit for each kind that has been tried */
	uint64_t *modules_told; /* by CPU */
	uint64_t module_skips;
	pthread_mutex_t vdso_lock;
};

static int forward_libbpf_log(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && log_debug_enabled() ? vfprintf(stderr, format, args) : 0;
}

static int size_maps(struct producer_bpf *bpf, const struct producer_options *options)
{
	const struct {
		struct bpf_map *map;
		uint32_t entries;
	} sizes[] = {
		{ bpf->maps.ring, options->ring_size },
		{ bpf->maps.cpus, options->cpu_slots },
		{ bpf->maps.staging, options->cpu_slots * bpf->rodata->settings.staging_slots },
		{ bpf->maps.heap_threads, options->alloc_gap ? HEAP_THREADS : 1 },
		{ bpf->maps.blocks, options->alloc_gap ? MAX_LIVE_BLOCKS : 1 },
		{ bpf->maps.waits, options->wait_hz ? MAX_WAITING_THREADS : 1 },
		{ bpf->maps.turns, bpf->rodata->settings.has_copies ? WIRE_TURN_LINES : 1 },
		{ bpf->maps.marks,
		  options->filter == WIRE_FILTER_NONE ? 1 : bpf_map__max_entries(bpf->maps.marks) },
	};
	int err =
		bpf_map__set_value_size(bpf->maps.staging, WIRE_STAGING_SIZE(options->stack_limit));

	for (size_t i = 0; !err && i < ARRAY_SIZE(sizes); i++)
		err = bpf_map__set_max_entries(sizes[i].map, sizes[i].entries);
	return err;
}

static struct bpf_program *event_program(const struct producer_bpf *bpf, uint32_t index)
{
	enum wire_counter kind = bpf->rodata->settings.events[index].kind;
	char name[32];

	snprintf(name, sizeof(name), "on_%s_%u",
		 kind == WIRE_COUNTER_PROBE	   ? "probe"
		 : kind == WIRE_COUNTER_TRACEPOINT ? "tracepoint"
						   : "tick",
		 index);
	return bpf_object__find_program_by_name(bpf->obj, name);
}

static void choose_events(struct producer_bpf *bpf, const struct producer_options *options)
{
	struct wire_settings *settings = &bpf->rodata->settings;
	bool has_hits = options->alloc_gap;

	bpf_program__set_autoload(bpf->progs.query, true);
	bpf_program__set_autoload(bpf->progs.on_heap_call, options->alloc_gap);
	if (settings->has_sessions)
		bpf_program__set_expected_attach_type(bpf->progs.on_heap_call, UPROBE_SESSION);
	settings->has_probes = options->alloc_gap != 0;
	for (uint32_t i = 0; i < options->event_count; i++) {
		settings->events[i] = options->events[i];
		settings->has_nmi |= options->events[i].kind == WIRE_COUNTER_HARDWARE;
		settings->has_probes |= options->events[i].kind == WIRE_COUNTER_PROBE;
		has_hits |= options->events[i].kind >= WIRE_COUNTER_TRACEPOINT;
		bpf_program__set_autoload(event_program(bpf, i), true);
	}
	/* The kernel lets no two programs of perf events run at once on a CPU. */
	settings->staging_slots = has_hits	     ? WIRE_NESTING_SLOTS + WIRE_TASK_SLOTS
				  : options->wait_hz ? WIRE_NESTING_SLOTS
						     : 1;
}

static int configure(struct producer *producer, const struct producer_options *options)
{
	struct producer_bpf *bpf = producer->bpf;
	struct timespec jiffy;

	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	bpf->rodata->settings =
		(struct wire_settings){ .filter = options->filter,
					.uid = options->uid,
					.skips_children = options->skips_children,
					.ring_size = options->ring_size,
					.stack_limit = options->stack_limit,
					.wait_hz = options->wait_hz,
					.has_copies = preemption__is_on(),
					.hooks_lock = producer->source == HOOK_MMAP_LOCK,
					.times_queues = options->times_queues,
					.wait_counter = options->wait_counter,
					.waker_counter = options->waker_counter,
					.alloc_counter = options->alloc_counter,
					.alloc_gap = options->alloc_gap,
					.has_sessions = producer->has_sessions,
					.tick_ns = NS_PER_SEC / (options->frequency_hz ?: 1),
					.jiffy_ns = jiffy.tv_nsec,
					.clock_offset_ns = procfs__clock_offset_ns() };
	hooks__choose(bpf->obj, producer->source | (support__has_ia32() ? HOOK_IA32 : 0) |
					(support__has_modules() ? HOOK_MODULES : 0) |
					(options->wait_hz ? HOOK_WAITS : 0));
	choose_events(bpf, options);
	producer->copies.object = bpf->obj;
	copies__choose(&producer->copies, bpf->rodata->settings.has_copies);
	return size_maps(bpf, options);
}

static void *share(const struct bpf_map *array)
{
	void *values = mmap(NULL, (size_t)bpf_map__max_entries(array) * bpf_map__value_size(array),
			    PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(array), 0);

	return values == MAP_FAILED ? NULL : values;
}

static int load(struct producer *producer, const struct producer_options *options,
		bool direct_reads)
{
	producer->bpf = programs__open(direct_reads);
	if (!producer->bpf)
		return -errno;
	struct producer_bpf *bpf = producer->bpf;
	int err = configure(producer, options) ?: producer_bpf__load(bpf);

	if (err)
		return err;
	if (!(producer->cpus = share(bpf->maps.cpus)) ||
	    !(producer->interpreters = share(bpf->maps.interpreters)))
		return -errno;
	if (producer__ask(producer, WIRE_QUERY_SELF, 0, 0, 0, 0) != WIRE_YES)
		return -EOPNOTSUPP;
	return producer_bpf__attach(bpf)
		       ?: copies__attach(&producer->copies, producer->cpus, options->cpu_slots);
}

static int try_build(const struct producer_options *options, struct kernel_offers offers,
		     struct producer **out)
{
	AUTO(producer__free) struct producer *producer = xcalloc(1, sizeof(*producer));

	libbpf_set_print(forward_libbpf_log);
	producer->source = options->mappings == MAPPINGS_FENTRY ? HOOK_FENTRY
			   : offers.mmap_lock			? HOOK_MMAP_LOCK
								: HOOK_SYS_EXIT;
	producer->has_sessions = offers.probe_sessions;
	producer->cpu_slots = options->cpu_slots;
	producer->modules_told = xcalloc(options->cpu_slots, sizeof(uint64_t));
	int err = load(producer, options, offers.direct_reads);

	if (!err)
		*out = MOVE(producer);
	return err;
}

int producer__try(const struct producer_options *options, struct producer **out)
{
	struct kernel_offers offers = programs__kernel_offers();
	int err = try_build(options, offers, out);

	/* These are the verifier's verdicts. */
	if (offers.direct_reads && (err == -EINVAL || err == -EACCES || err == -E2BIG)) {
		log_debug("the programs with direct reads did not load: %s", strerror(-err));
		offers.direct_reads = false;
		err = try_build(options, offers, out);
	}
	return err;
}

int producer__new(const struct producer_options *options, struct producer **out)
{
	struct producer_options attempt = *options;
	int err = 0;

	if (options->mappings != MAPPINGS_TRACEPOINTS) {
		attempt.mappings = MAPPINGS_FENTRY;
		err = producer__try(&attempt, out);
		if (!err)
			return 0;
		log_debug("fentry programs did not load: %s", strerror(-err));
	}
	if (options->mappings != MAPPINGS_FENTRY) {
		attempt.mappings = MAPPINGS_TRACEPOINTS;
		err = producer__try(&attempt, out);
	}
	return err ? support__explain_failure(err, attempt.mappings) : 0;
}

void producer__free(struct producer *producer)
{
	if (!producer)
		return;
	if (producer->cpus)
		munmap(producer->cpus, producer->cpu_slots * sizeof(struct wire_cpu));
	if (producer->interpreters)
		munmap(producer->interpreters, sizeof(*producer->interpreters));
	copies__detach(&producer->copies);
	vec_free(&producer->copies.firsts);
	producer_bpf__destroy(producer->bpf);
	free(producer->modules_told);
	free(producer);
}

enum mapping_source producer__mappings(const struct producer *producer)
{
	return producer->source == HOOK_FENTRY ? MAPPINGS_FENTRY : MAPPINGS_TRACEPOINTS;
}

const struct wire_settings *producer__settings(const struct producer *producer)
{
	return &producer->bpf->rodata->settings;
}

FILE *producer__search_waits(struct producer *producer, const struct wait_pass *pass)
{
	producer->bpf->bss->blocked_since_ns = pass->blocked_since_ns;
	producer->bpf->bss->last_pass = pass->last;
	int fd = bpf_iter_create(bpf_link__fd(producer->bpf->links.wait_search));

	return fd < 0 ? NULL : fdopen(fd, "r");
}

int producer__ring_fd(const struct producer *producer)
{
	return bpf_map__fd(producer->bpf->maps.ring);
}

struct bpf_program *producer__event_program(const struct producer *producer, uint32_t index)
{
	return event_program(producer->bpf, index);
}

struct bpf_program *producer__heap_program(const struct producer *producer)
{
	return producer->bpf->progs.on_heap_call;
}

bool producer__take_block(const struct producer *producer, struct wire_block block)
{
	return !bpf_map_delete_elem(bpf_map__fd(producer->bpf->maps.blocks), &block);
}

void producer__detach(struct producer *producer)
{
	copies__detach(&producer->copies);
	producer_bpf__detach(producer->bpf);
}

void producer__tell_modules(struct producer *producer, struct kernel_text *text)
{
	uint64_t skips = producer->copies.are_loaded
				 ? skips_of(producer->bpf->progs.on_module_load) +
					   skips_of(producer->bpf->progs.on_module_free)
				 : 0;

	if (skips > producer->module_skips)
		kernel_text__change_module(text, monotonic_ns(), NULL);
	producer->module_skips = skips;
	for (uint32_t i = 0; i < producer->cpu_slots; i++) {
		const struct wire_cpu *cpu = &producer->cpus[i];
		uint64_t *told = &producer->modules_told[i];

		for (; *told < __atomic_load_n(&cpu->module_count, __ATOMIC_ACQUIRE); ++*told) {
			struct wire_module_change change =
				cpu->modules[*told % WIRE_MODULE_CHANGES];

			__atomic_thread_fence(__ATOMIC_ACQUIRE);
			if (cpu->module_count - *told < WIRE_MODULE_CHANGES)
				kernel_text__change_module(text, change.time_ns, change.name);
			else
				kernel_text__change_module(text, monotonic_ns(), NULL);
		}
	}
}

struct wire_cpu *producer__cpu(const struct producer *producer, uint32_t cpu)
{
	return &producer->cpus[cpu];
}

struct producer_totals producer__totals(struct producer *producer)
{
	struct producer_totals totals = { .losses[LOSS_EVENTS_SKIPPED] = copies__count_lost(
						  &producer->copies, producer->cpus,
						  producer->cpu_slots) };

	for (uint32_t i = 0; i < producer->cpu_slots; i++) {
		const volatile struct wire_cpu *cpu = &producer->cpus[i];

		totals.ticks += cpu->tallies[0].ticks;
		totals.probe_runs += cpu->probe_runs;
		totals.rescued += cpu->events_rescued;
		totals.idle += cpu->idle;
		totals.sampler_ns += cpu->sampler_ns;
		totals.waits += cpu->waits;
		totals.waited_ns += cpu->waited_ns;
		totals.losses[LOSS_WAITS] += cpu->waits_untimed;
		totals.losses[LOSS_EVENTS] += cpu->events_lost;
		totals.losses[LOSS_EVENTS_UNSURE] += cpu->events_unsure;
		for (size_t counter = 0; counter < WIRE_COUNTERS; counter++) {
			totals.ring_full[counter] += cpu->tallies[counter].ring_full;
			totals.ring_busy[counter] += cpu->tallies[counter].ring_busy;
			totals.losses[LOSS_TICKS_MISSED] += cpu->tallies[counter].ticks_missed;
		}
	}
	return totals;
}

struct interpreter_tables *producer__interpreters(const struct producer *producer)
{
	return producer->interpreters;
}

void producer__load_walkers(struct producer *producer)
{
	for (uint32_t missing; (missing = producer->interpreters->kinds & ~producer->walkers);) {
		walkers__load(producer->bpf, __builtin_ctz(missing));
		producer->walkers |= missing & -missing;
	}
}

struct wire_stack_end *producer__stack_ends(const struct producer *producer)
{
	return producer->bpf->bss->stack_ends;
}

void producer__wake_reader(const struct producer *producer, bool is_wanted)
{
	for (uint32_t i = 0; i < producer->cpu_slots; i++)
		producer->cpus[i].reader_sleeps = is_wanted;
}

void producer__raise_epochs(struct producer *producer)
{
	__atomic_fetch_add(&producer->bpf->bss->epoch_base, 1, __ATOMIC_SEQ_CST);
}

enum wire_answer producer__ask(const struct producer *producer, enum wire_query query, uint64_t a,
			       uint64_t b, uint64_t c, uint64_t d)
{
	uint64_t args[] = { query, a, b, c, d };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	for (int attempt = 0; attempt < 1000; attempt++) {
		if (bpf_prog_test_run_opts(bpf_program__fd(producer->bpf->progs.query), &run))
			return WIRE_NO;
		if (run.retval != WIRE_AGAIN)
			break;
		usleep(1000);
	}
	return run.retval;
}

void *producer__read_vdso(struct producer *producer, const struct wire_file_id *id)
{
	if (id->size > MAX_VDSO_SIZE || id->size % WIRE_PAGE_SIZE)
		return NULL;
	AUTO(free) uint8_t *bytes = xmalloc(id->size);
	LOCKED(&producer->vdso_lock);

	for (uint64_t page = 0; page < id->size / WIRE_PAGE_SIZE; page++) {
		if (producer__ask(producer, WIRE_QUERY_VDSO, id->inode, page, 0, 0) != WIRE_YES)
			return NULL;
		memcpy(bytes + page * WIRE_PAGE_SIZE, producer->bpf->bss->vdso_page,
		       WIRE_PAGE_SIZE);
	}
	return MOVE(bytes);
}

int producer__cgroup_map(const struct producer *producer)
{
	return bpf_map__fd(producer->bpf->maps.target_cgroups);
}
