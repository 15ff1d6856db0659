/*
 * The thread that empties the ring. It only copies records into batches and has their files opened,
 * so the ring keeps moving while the main thread unwinds, reads a large file or writes.
 */
#pragma once

#include "capture/files.h"
#include "capture/probes.h"

struct batch_record {
	struct binary *binary; /* of an MMAP; the batch holds a reference */
	size_t size;
	struct wire_header header; /* and the rest of the record */
};

struct batch {
	struct batch *next;
	struct producer_totals totals; /* read after the last record was */
	uint64_t time_ns; /* when they were */
	/* Some address space, unknown which, may have missed an event before this time. */
	uint64_t suspect_until_ns;
	size_t size, capacity;
	bool is_drafted; /* for the taker */
	uint64_t bytes[];
};

/* The record after `record`, or the first for NULL. */
const struct batch_record *batch__next(const struct batch *batch,
				       const struct batch_record *record);

struct drain;

/* Reports its failures. `sleep_ns` is 0, or the time between batches while the ring stays empty. */
int drain__new(struct producer *producer, struct files *files, struct probes *probes,
	       uint64_t sleep_ns, struct drain **out);
void drain__free(struct drain *drain);

/* Readable when there may be a batch. Unless it sleeps or slows, one comes every DRAIN_INTERVAL_MS.
 */
int drain__fd(const struct drain *drain);
#define DRAIN_INTERVAL_MS 50

/* The oldest batch, or NULL. Hand it back with drain__recycle. */
struct batch *drain__take(struct drain *drain);
/* The batch that follows one in the queue, or the oldest for NULL. It stays there. */
struct batch *drain__peek(struct drain *drain, const struct batch *batch);
void drain__recycle(struct drain *drain, struct batch *batch);
/* While nothing but samples come, batches may then be a quarter of a second apart. */
void drain__allow_slowing(struct drain *drain, bool is_allowed);
/* Asks for a batch now. */
void drain__hurry(struct drain *drain);
/* Empties the ring one last time; the batches can then be taken. */
void drain__stop(struct drain *drain);
