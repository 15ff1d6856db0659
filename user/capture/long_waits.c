#include "capture/long_waits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "capture/walkers/blocked.h"
#include "system/procfs.h"

#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)
#define FOUND_SIZE (sizeof(struct wire_sample) + KERNEL_BYTES)

struct claim {
	struct job job;
	const struct producer *producer;
	uint64_t found[FOUND_SIZE / sizeof(uint64_t)];
};

static bool read_memory(const struct blocked_walk *walk, uint64_t address, void *to, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): another process's address */
	struct iovec here = { to, size }, there = { (void *)address, size };

	return process_vm_readv(walk->sample->header.tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* A page at a time, since one absent page ends a read. */
static void copy_stack(const struct blocked_walk *walk, struct wire_stack_copy *copy,
		       uint8_t *bytes)
{
	for (uint64_t done = 0, page = 0; done < copy->size; page++) {
		uint64_t address = copy->address + done;
		size_t size = min_u64(WIRE_PAGE_SIZE - address % WIRE_PAGE_SIZE, copy->size - done);

		if (!read_memory(walk, address, bytes + done, size))
			copy->holes[page / 64] |= 1ULL << page % 64;
		done += size;
	}
}

/* The claim fails if the wait has ended, so the bytes that it carries are that wait's. */
static void copy_and_claim(const struct producer *producer, const struct wire_sample *found)
{
	const struct wire_header *header = &found->header;
	size_t head_size = sizeof(*found) + found->kernel_frames * sizeof(uint64_t);
	struct blocked_walk walk = { NULL, producer__interpreters(producer),
				     *producer__settings(producer), read_memory };
	uint64_t limit = walk.limits.stack_limit, size = found->copies[0].size;
	AUTO(close) int task = procfs__open_task(header->pid, header->tid);
	AUTO(free) struct wire_sample *sample = xmalloc(WIRE_STAGING_SIZE(limit));
	struct wire_stack_copy *copies = sample->copies;

	walk.sample = memcpy(sample, found, head_size);
	if (size > limit && limit > WIRE_UNKNOWN_STACK_COPY)
		copies[1] =
			(struct wire_stack_copy){ copies[0].address + size - WIRE_STACK_TOP_COPY,
						  WIRE_STACK_TOP_COPY };
	copies[0].size = min_u64(size, limit - copies[1].size);
	copy_stack(&walk, &copies[0], (uint8_t *)sample + head_size);
	copy_stack(&walk, &copies[1], (uint8_t *)sample + head_size + copies[0].size);
	blocked_walk__add_frames(&walk);
	sample = xreallocarray(sample, 1, sizeof(*sample) + wire_sample__data_size(sample));
	bool was_sent =
		task >= 0 && producer__ask(producer, WIRE_QUERY_CLAIM, task, header->time_ns,
					   (uintptr_t)sample, 0) == WIRE_YES;

	blocked_walk__finish(&walk, was_sent);
	if (was_sent)
		sample = NULL; /* NOLINT(clang-analyzer-unix.Malloc): the ring's reader frees it */
}

static void run(struct job *job, bool cancelled)
{
	AUTO(free) struct claim *claim = container_of(job, struct claim, job);

	if (!cancelled)
		copy_and_claim(claim->producer, (const void *)claim->found);
}

static void search(struct long_waits *waits, struct wait_pass pass)
{
	AUTO(fclose) FILE *found = producer__search_waits(waits->producer, &pass);
	struct claim claim = { .job.run = run, .producer = waits->producer };

	while (found && fread(claim.found, sizeof(claim.found), 1, found))
		pool__submit(waits->pool, &((struct claim *)xmemdup(&claim, sizeof(claim)))->job);
	waits->searched_ns = monotonic_ns();
}

void long_waits__start(struct long_waits *waits, struct producer *producer, struct pool *pool,
		       uint64_t since_ns)
{
	*waits = (struct long_waits){ producer, pool };
	search(waits, (struct wait_pass){ .blocked_since_ns = since_ns });
}

void long_waits__tend(struct long_waits *waits, uint64_t now_ns)
{
	if (waits->searched_ns && now_ns - waits->searched_ns > SEARCH_INTERVAL_NS &&
	    pool__is_settled(waits->pool, SEARCH_INTERVAL_NS))
		search(waits, (struct wait_pass){ 0 });
}

void long_waits__search_last(struct long_waits *waits)
{
	search(waits, (struct wait_pass){ .last = true });
}
