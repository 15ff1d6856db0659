/* The same walker as a function of the recorder, named by WALKER, for threads that are blocked. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "capture/walkers/blocked.h"
#include "frame_walk.h"

#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define __noinline \
	static inline /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define OPAQUE(value) (void)0

/* What BPF has in maps. */
static __thread struct surroundings {
	struct blocked_walk *blocked;
	struct frame_walk walk;
	__u64 cache[CACHE_WORDS];
} * surroundings;

#define settings (surroundings->blocked->limits)
#define staged_sample() (surroundings->blocked->sample)
#define interpreter_tables() (surroundings->blocked->tables)
#define frame_walk() (&surroundings->walk)
#define walker_cache() (surroundings->cache)

#include "../section.h"

static inline long bpf_probe_read_user(void *to, __u64 size, const void *from)
{
	if (surroundings->blocked->read(surroundings->blocked, (uintptr_t)from, to, size))
		return 0;
	memset(to, 0, size);
	return -1;
}

static inline __u64 read_user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* The sample may never be sent, so blocked_walk__finish does the marking. */
static inline void note_described(struct interpreter_tables *tables, __u64 identity)
{
	u64map__set(&surroundings->blocked->described, identity, true);
}

static inline bool is_described(const struct interpreter_tables *tables, __u64 identity)
{
	return is_marked_described(tables, identity) ||
	       u64map__get(&surroundings->blocked->described, identity);
}

static inline __u64 word_at(const __u8 *bytes)
{
	__u64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static __always_inline void add_frames(struct wire_sample *sample);

void WALKER(struct blocked_walk *blocked)
{
	surroundings = xcalloc(1, sizeof(*surroundings));
	surroundings->blocked = blocked;
	add_frames(blocked->sample);
	free(MOVE(surroundings));
}
