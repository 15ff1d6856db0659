/* One process that runs code of its own making, and the sources that name that code. */
#pragma once

#include "jit/jvm_code.h"
#include "jit/process.h"
#include "model/space.h"

struct runtime {
	struct code_log map, dump;
	struct jvm_code jvm;
	uint64_t first_ns; /* of its samples */
	uint64_t read_ns, search_due_ns;

	/* What the next runtime__read is to do. */
	struct sighting sighting;
	uint64_t address;
	bool should_search;
	struct jvm_tables jvm_tables; /* zero if it maps no JVM */
	uint64_t dump_start, dump_end; /* likewise */
};

void runtime__init(struct runtime *runtime, uint64_t first_ns);
/* Closes its files, which may block. */
void runtime__release(struct runtime *runtime);
size_t runtime__memory(const struct runtime *runtime);

/* True if runtime__read must run before runtime__find can answer for this address and sample. */
bool runtime__prepare(struct runtime *runtime, const struct sighting *sighting,
		      const struct space *space, uint64_t address);
/* The only step that reads files or the process's memory, so the only one that may block. */
void runtime__read(struct runtime *runtime);
/* Leaves `code->frame` as it is unless the runtime describes the frame. */
bool runtime__find(struct runtime *runtime, uint64_t address, uint64_t time_ns,
		   struct jit_code *code);
