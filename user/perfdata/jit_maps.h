/* Names for anonymous code, from the /tmp/perf-PID.map files that runtimes leave for perf. */
#pragma once

#include "base/u64map.h"
#include "perfdata/header.h"

/* The caller sets the first two fields, and zeroes the rest. */
struct jit_maps {
	const struct perf_header *header;
	struct catalog *catalog;
	struct u64map by_pid;
	struct u64map renamed; /* by pid and stack */
	VEC(uint32_t) path;
	size_t memory;
};

/* The stack with its anonymous frames named. An address that had several names gets none. */
uint32_t jit_maps__name(struct jit_maps *maps, int32_t pid, uint32_t stack);
void jit_maps__release(struct jit_maps *maps);
