/* The threads of a recording, for the page's lanes. One is a tid within one process. */
#pragma once

#include "base/intern.h"
#include "event/event.h"
#include "output/json.h"

struct html_threads {
	struct intern keys;
	VEC(struct thread_life) lives; /* by key */
};

void html_threads__init(struct html_threads *threads);
void html_threads__release(struct html_threads *threads);

/* Takes a FORK or an EXIT. `process` is an index of html_processes.h's array. */
void html_threads__note_life(struct html_threads *threads, uint32_t process,
			     const struct event *event, uint64_t time_ns);
/* Gives the thread's index. It is shown by its last name, which must outlive `threads`. */
uint32_t html_threads__note_sample(struct html_threads *threads, uint32_t process, int32_t tid,
				   const char *name);

/* An array by index, in which those without samples are null. */
void html_threads__write(const struct html_threads *threads, struct json *json, const char *key);
