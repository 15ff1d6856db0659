/* The walkers of bpf/walkers/, compiled for user space. A thread's frames stay while it waits. */
#pragma once

#include "base/util.h"
#include "wire.h"

struct blocked_walk {
	struct wire_sample *sample; /* of WIRE_STAGING_SIZE */
	struct interpreter_tables *tables;
	struct wire_settings limits;
	bool (*read)(const struct blocked_walk *walk, uint64_t address, void *to, size_t size);
};

/* Adds the frames of whichever interpreter the process runs, if any. */
void blocked_walk__add_frames(const struct blocked_walk *walk);

void blocked_walk__python(const struct blocked_walk *blocked);
void blocked_walk__php(const struct blocked_walk *blocked);
void blocked_walk__v8(const struct blocked_walk *blocked);
void blocked_walk__ruby(const struct blocked_walk *blocked);
