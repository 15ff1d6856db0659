/* The probes that go into one file, and how they are placed in one process. */
#pragma once

#include "base/vec.h"
#include "capture/producer.h"

struct probe_site {
	uint64_t file_off, semaphore_off;
	uint64_t call; /* enum wire_heap_call, or 0 */
};

struct probe_set {
	int fd;
	struct bpf_program *program;
	bool is_session;
	VEC(struct probe_site) sites;
};

/* Each keeps a probe in place, until it is closed or the recorder dies. */
struct probe_links {
	struct probe_link {
		struct bpf_link *link; /* or NULL, with `fd` */
		int fd;
	} * items;
	size_t count, capacity;
};

/* For a uprobe or a USDT marker. NULL after an error, which is reported. */
struct probe_set *probe_set__for_event(const struct producer *producer,
				       const struct event_spec *event, uint32_t index);
/* NULL if the file holds no allocator. Takes the descriptor in any case. */
struct probe_set *probe_set__for_heap(const struct producer *producer, int fd);
void probe_set__free(struct probe_set *set);

/* In every process, with -1. Zero or a negative errno, without a message. */
int probe_set__place(const struct probe_set *set, int32_t pid, struct probe_links *links);
/* Takes some milliseconds for each. */
void probe_links__release(struct probe_links *links);
