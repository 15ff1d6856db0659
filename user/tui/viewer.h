/* The loop that reads keys and draws. */
#pragma once

#include "tui/draw.h"

struct viewer_options {
	struct terminal *terminal;
	enum view view; /* to start with, as are the next two */
	bool by_total, recent_only;
	struct source_search sources;
	struct listing_options listing;
	struct finder *finder; /* of a recording */
	/* Of a capture. */
	struct history *history;
	struct found_names *found_names;
	struct backlog *backlog;
	uint64_t delay_ns; /* between snapshots */
};

/*
 * Takes over the snapshot of a recording, and returns when the user quits. False if a thread still
 * uses the finder, which must then be left allocated.
 */
bool viewer__browse(const struct viewer_options *options, struct snapshot *snapshot);

struct viewer;

/*
 * Follows a history from a thread of its own, so a slow or stuck terminal cannot hold up the
 * capture. The terminal is that thread's until viewer__free. Reports its failures.
 */
int viewer__start(const struct viewer_options *options, struct viewer **out);
void viewer__free(struct viewer *viewer);
DEFINE_AUTO(viewer__free, struct viewer)

/* Readable once the user has quit. */
int viewer__fd(const struct viewer *viewer);
/* Takes a snapshot now, unless the screen is paused. */
void viewer__refresh(struct viewer *viewer);
