/*
 * The machine as the events describe it: processes, their threads and their address spaces. A pure
 * fold: it does no I/O, and accepts any events in any order. Only what is alive is kept.
 */
#pragma once

#include "model/space.h"

struct address_space {
	struct space mappings;
	uint64_t id; /* 0 if the source gave none */
	uint64_t exec_ns; /* when an exec made it; else 0 */
	size_t users; /* processes; more than one after vfork or CLONE_VM */
	bool stale; /* it may lack mappings; those that it has are right */
};

struct process {
	int32_t pid, ppid;
	struct address_space *space;
	struct thread *threads; /* never empty; the leader may have left */
};

struct thread {
	int32_t tid;
	char comm[COMM_SIZE]; /* empty until an event names it */
	struct process *process;
	struct thread *next, *previous;
};

struct model_counts {
	size_t threads, processes, spaces;
};

struct model;

struct model *model__new(void);
void model__free(struct model *model);
DEFINE_AUTO(model__free, struct model)

void model__apply(struct model *model, const struct event *event);

/* NULL if there is none. Results are valid until the next event. */
const struct thread *model__thread(const struct model *model, int32_t tid);
const struct process *model__process(const struct model *model, int32_t pid);
const struct address_space *model__space(const struct model *model, uint64_t id);
struct model_counts model__counts(const struct model *model);
/* In no particular order. */
void model__for_each_process(const struct model *model,
			     void (*visit)(const struct process *process, void *context),
			     void *context);
