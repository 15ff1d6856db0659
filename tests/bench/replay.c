/*
 * mk/bench.mk sends a few calls of truestack here. This keeps the ring's records during `record`,
 * then replays them through the consumer alone: the model, unwinding, names and compression. Each
 * line has a number of workers, its samples a second, and a digest of every sample's frames.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "base/hash.h"
#include "base/vec.h"
#include "capture/capture.h"
#include "capture/samples.h"
#include "object/binary.h"
#include "recording/writer.h"

#define ROUNDS 5
#define DRAFT_SIZE (2 * MIB) /* as in delivery.c */

struct kept {
	struct wire_header *header;
	size_t size;
	struct binary *binary;
	bool is_sample;
};

static VEC(struct kept) records;
static struct catalog *live_catalog;
static struct cgroups *live_cgroups;
static struct kernel_symbolizer *live_kernel;

typeof(samples__new) spy_samples__new;
typeof(samples__record) spy_samples__record;
typeof(tracker__record) spy_tracker__record;
typeof(capture__stop) spy_capture__stop;

struct samples *spy_samples__new(struct catalog *catalog, struct tracker *tracker,
				 struct cgroups *cgroups, struct kernel_symbolizer *kernel)
{
	live_catalog = catalog;
	live_cgroups = cgroups;
	live_kernel = kernel;
	return samples__new(catalog, tracker, cgroups, kernel);
}

void spy_samples__record(struct samples *samples, const struct wire_sample *sample)
{
	size_t size = sizeof(*sample) + wire_sample__data_size(sample);

	vec_push(&records, (struct kept){ xmemdup(sample, size), size, .is_sample = true });
	samples__record(samples, sample);
}

void spy_tracker__record(struct tracker *tracker, const struct wire_header *header, size_t size,
			 struct binary *binary)
{
	vec_push(&records, (struct kept){ xmemdup(header, size), size, binary__get(binary) });
	tracker__record(tracker, header, size, binary);
}

static void never_read_again(struct tracker_hooks *hooks, int32_t pid)
{
}

struct digester {
	struct sink sink;
	uint64_t digest;
};

static int digest_sample(struct sink *sink, const struct event *event)
{
	uint64_t *digest = &container_of(sink, struct digester, sink)->digest;

	if (event->type != EVENT_SAMPLE)
		return 0;
	*digest = hash_u64(*digest + event->time_ns + event->sample.end);
	for (struct stack stack = { event->sample.user_stack }; stack.callers;) {
		stack = catalog__stack(live_catalog, stack.callers);
		struct frame frame = catalog__frame(live_catalog, stack.frame);
		const char *name = catalog__string(
			live_catalog, catalog__symbol(live_catalog, frame.symbol).name);

		*digest = hash_u64(*digest + frame.offset + frame.miss) +
			  hash_bytes(name, strlen(name));
	}
	return 0;
}

/* Gives where the drafts end. */
static size_t draft(struct samples *samples, size_t at, size_t workers, size_t limit)
{
	VEC(const struct wire_sample *) coming = { 0 };

	for (size_t size = 0; at < records.count && size < limit; size += records.items[at++].size)
		if (records.items[at].is_sample)
			vec_push(&coming, (void *)records.items[at].header);
	samples__draft(samples, coming.items, coming.count, workers);
	vec_free(&coming);
	return at;
}

/*
 * Samples a second. The catalog starts empty, and the files are already loaded. With a seed, drafts
 * reach differently far, and the catalog is reset now and then.
 */
static double replay(struct sink *sink, size_t workers, unsigned int seed)
{
	struct tracker_hooks hooks = { sink, never_read_again };
	AUTO(tracker__free) struct tracker *tracker = tracker__new(&hooks);
	struct samples *samples = samples__new(live_catalog, tracker, live_cgroups, live_kernel);

	catalog__reset(live_catalog);
	uint64_t start_ns = monotonic_ns(), count = 0;

	for (size_t at = 0, drafted = 0; at < records.count; at++) {
		const struct kept *it = &records.items[at];

		if (workers > 1 && at == drafted)
			drafted = draft(samples, at, workers,
					seed ? 1 + rand_r(&seed) % MIB : workers * DRAFT_SIZE);
		if (seed && rand_r(&seed) % 5000 == 0)
			catalog__reset(live_catalog);
		count += it->is_sample;
		if (it->is_sample)
			samples__record(samples, (void *)it->header);
		else
			tracker__record(tracker, it->header, it->size, it->binary);
	}
	samples__free(samples);
	return (double)count * NS_PER_SEC / (double)(monotonic_ns() - start_ns);
}

int spy_capture__stop(struct capture *capture)
{
	AUTO(close) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO(writer__free) struct writer *writer = NULL;
	int err = capture__stop(capture)
			  ?: writer__new(nowhere, "/dev/null", capture__info(capture), live_catalog,
					 &writer);

	if (err)
		return err;
	for (unsigned int round = 0; round < 2 * ROUNDS; round++) {
		struct digester digester = { { digest_sample } };
		size_t workers = 1 + round % 2;
		double rate = replay(writer__sink(writer), workers, 0);

		replay(&digester.sink, 1 + round % 5, 1 + round);
		printf("%zu %.0f %" PRIx64 "\n", workers, rate, digester.digest);
	}
	return 0;
}
