/*
 * mk/bench.mk sends a few calls of truestack here. This keeps the ring's records during `record`,
 * then replays them through the consumer alone: the model, unwinding, names and compression.
 */
#include <fcntl.h>
#include <time.h>

#include "base/vec.h"
#include "capture/capture.h"
#include "capture/samples.h"
#include "object/binary.h"
#include "recording/writer.h"

#define ROUNDS 5

struct kept {
	struct wire_header *header;
	size_t size;
	struct binary *binary;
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

	vec_push(&records, (struct kept){ xmemdup(sample, size), size });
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

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Samples a second. The catalog starts empty, and the files are already loaded. */
static double replay(struct writer *writer)
{
	double start = cpu_seconds(), count = 0;
	struct tracker_hooks hooks = { writer__sink(writer), never_read_again };
	AUTO(tracker__free) struct tracker *tracker = tracker__new(&hooks);
	struct samples *samples = samples__new(live_catalog, tracker, live_cgroups, live_kernel);

	catalog__reset(live_catalog);
	vec_for_each(it, &records) {
		count += it->header->kind == WIRE_SAMPLE;
		if (it->header->kind == WIRE_SAMPLE)
			samples__record(samples, (void *)it->header);
		else
			tracker__record(tracker, it->header, it->size, it->binary);
	}
	writer__flush(writer);
	samples__free(samples);
	return count / (cpu_seconds() - start);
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
	for (int round = 0; round < ROUNDS; round++)
		printf("%.0f%c", replay(writer), round + 1 < ROUNDS ? ' ' : '\n');
	return 0;
}
