/* The lives of a recording's processes, for the page's timeline. Times count from its start. */
#pragma once

#include "base/intern.h"
#include "base/u64map.h"
#include "event/event.h"
#include "output/json.h"

/* Zeroed is empty. The fields are private. */
struct lives {
	VEC(struct life) items;
	struct u64map by_pid, by_tid; /* an index plus one; by_tid has only living threads */
	struct strings texts;
};

void lives__release(struct lives *lives);
/* Takes every event. For a sample, it gives the index of its process. */
uint32_t lives__apply(struct lives *lives, const struct event *event, uint64_t time_ns);
/* After a gap in the stream, a pid may be another process. */
void lives__forget(struct lives *lives, uint64_t time_ns);
/*
 * An array by index. It has the processes with samples and their ancestors; with `unsampled`, and
 * unless they are too many, also those that were seen to start or change. The others are null.
 */
void lives__write(struct lives *lives, struct json *json, const char *key, bool unsampled);
