/*
 * Turns the ring's life-cycle records into events, and keeps the model true when some are missing.
 *
 * Every record names its thread, its address space and that space's epoch. A thread or a space that
 * the model does not know is announced by a synthesized FORK. A higher epoch means that an event
 * was lost: the space's mappings are forgotten. Either way the process is read again, and until
 * then the model holds only mappings that are known to be right.
 */
#pragma once

#include "model/model.h"
#include "wire.h"

struct tracker;

struct tracker_hooks {
	struct sink *sink;
	/* Should lead to a snapshot of the process. */
	void (*read_again)(struct tracker_hooks *hooks, int32_t pid);
};

struct tracker *tracker__new(struct tracker_hooks *hooks);
void tracker__free(struct tracker *tracker);
DEFINE_AUTO(tracker__free, struct tracker)

/* Any record but a sample. `binary` is an MMAP's. */
void tracker__record(struct tracker *tracker, const struct wire_header *header, size_t size,
		     struct binary *binary);
/*
 * The mappings in which a sample was taken, valid until the next call. `complete` is false while
 * some may be missing.
 */
const struct space *tracker__space(struct tracker *tracker, const struct wire_sample *sample,
				   bool *complete);
/*
 * Some space, unknown which, has missed an event between the two times, and every epoch has risen
 * at the second. All spaces go stale now, and no mapping from before the second is believed.
 */
void tracker__distrust(struct tracker *tracker, uint64_t since_ns, uint64_t until_ns);
/* Applies an event to the model and passes it on. */
void tracker__emit(struct tracker *tracker, const struct event *event);
/* The sink's first failure, after which it is given nothing more. */
int tracker__error(const struct tracker *tracker);
const struct model *tracker__model(const struct tracker *tracker);
