/*
 * Keeps probes in the target's processes and in no other. The kernel cannot hand them on to a
 * child, so each new process gets its own as soon as the ring tells of it.
 */
#pragma once

#include "capture/producer.h"

struct probes;

/* Reports its failures, and sets `out` even then. The arguments must outlive the result. */
int probes__new(const struct capture_options *options, const struct producer *producer,
		struct probes **out);
/* False if a thread is stuck: then the producer must be left allocated. */
bool probes__free(struct probes *probes);

/* For each record, from the thread that empties the ring. */
void probes__note(struct probes *probes, const struct wire_header *header);
/* Waits until the processes that are known have theirs. Reports its failures. */
int probes__settle(struct probes *probes);
/* Call a few times a second. Gives how many processes have got theirs late since the last call. */
uint64_t probes__tend(struct probes *probes);
