/* The walkers of bpf/walkers/, compiled for user space. A thread's frames stay while it waits. */
#pragma once

#include "base/u64map.h"
#include "base/util.h"
#include "wire.h"

struct blocked_walk {
	struct wire_sample *sample; /* of WIRE_STAGING_SIZE */
	struct interpreter_tables *tables;
	struct wire_settings limits;
	bool (*read)(const struct blocked_walk *walk, uint64_t address, void *to, size_t size);
	struct u64map described; /* the identities that the sample describes */
};

/* Adds the frames of whichever interpreter the process runs, if any. */
void blocked_walk__add_frames(struct blocked_walk *walk);
/* Only a sample that was sent spares later ones their descriptions. */
void blocked_walk__finish(struct blocked_walk *walk, bool was_sent);

void blocked_walk__python(struct blocked_walk *blocked);
void blocked_walk__php(struct blocked_walk *blocked);
void blocked_walk__v8(struct blocked_walk *blocked);
void blocked_walk__ruby(struct blocked_walk *blocked);
