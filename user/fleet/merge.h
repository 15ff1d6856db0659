/*
 * Several recordings, or a part of one, as one source. They are delivered a machine at a time and
 * in order of their start, on the clock of the earliest, with their counters matched by name.
 */
#pragma once

#include "event/source.h"
#include "fleet/wallclock.h"

/* Embed this. A piece is opened once for its header, and again if its events are needed. */
struct piece {
	const char *name;
	struct window window; /* samples outside it are left out */
	uint64_t modified_ns; /* the file's, since 1970; 0 if unknown */
	bool is_optional; /* nobody named it, so it is left out if it cannot be read */
	/* The source stays the piece's. Reports failures, but for -ENOENT: it is to be left out. */
	int (*open)(struct piece *piece, struct source **source);
	/* The piece may free its source; it must if `for_good`. */
	void (*close)(struct piece *piece, bool for_good);
};

/* The pieces, though not the array, must outlive the source. Failures are reported. */
int merge__open(struct piece **pieces, size_t count, struct source **out);
