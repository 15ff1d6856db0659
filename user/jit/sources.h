/* One process that runs code of its own making, and the sources that name that code. */
#pragma once

#include "jit/code_pages.h"
#include "jit/jvm_code.h"
#include "jit/moved_text.h"
#include "jit/process.h"
#include "model/space.h"

enum source_read {
	READ_NAMES,
	READ_PAGE,
	READ_BYTES,
	READ_COPY,
	READ_METHOD,
	READ_LAST,
	READ_LAST_AFTER_EXEC,
};

struct jit_sources {
	struct code_log map, dump;
	struct jvm_code jvm;
	struct code_pages pages;
	struct text_copies copies;
	VEC(uint8_t) bytes; /* as they were last asked for; none if they could not all be read */
	struct jit_process process; /* as it was last seen */
	int mem_fd; /* stays bound to the address space; -1 until it is needed */
	uint64_t first_ns; /* of its samples */
	uint64_t read_ns, search_due_ns;

	/* What the next jit_sources__read is to do. */
	struct sighting sighting;
	uint64_t address;
	enum source_read next_read;
	bool should_search;
	struct jvm_tables jvm_tables; /* zero if it maps no JVM */
	uint64_t dump_start, dump_end; /* likewise */
};

void jit_sources__init(struct jit_sources *sources, uint64_t first_ns);
/* Closes its files, which may block. */
void jit_sources__release(struct jit_sources *sources);
size_t jit_sources__memory(const struct jit_sources *sources);

/* True if jit_sources__read must run before jit_sources__find can answer for this address and
 * sample. */
bool jit_sources__prepare(struct jit_sources *sources, const struct sighting *sighting,
			  const struct space *space, uint64_t address);
/* The same for `pages`: true if they lack the address, or have it from too long before. */
bool jit_sources__prepare_page(struct jit_sources *sources, const struct sighting *sighting,
			       uint64_t address, bool is_fresh);
/* `bytes` are always read anew. */
void jit_sources__prepare_bytes(struct jit_sources *sources, const struct sighting *sighting,
				uint64_t address, size_t size);
/* And for `copies`. */
bool jit_sources__prepare_copy(struct jit_sources *sources, const struct sighting *sighting,
			       const struct text_copy *copy);
/* And for a method of `jvm`. */
bool jit_sources__prepare_method(struct jit_sources *sources, const struct sighting *sighting,
				 uint64_t address);
/* For the last read, once the process or the recording has ended. */
void jit_sources__prepare_last(struct jit_sources *sources, bool has_execed);
bool jit_sources__has_late_names(const struct jit_sources *sources);
/* The only step that reads files or the process's memory, so the only one that may block. */
void jit_sources__read(struct jit_sources *sources);
/* Leaves `code->frame` as it is unless the runtime describes the frame. */
bool jit_sources__find(struct jit_sources *sources, const struct sighting *sighting,
		       uint64_t address, struct jit_code *code);
const struct known_method *jit_sources__method(struct jit_sources *sources,
					       const struct sighting *sighting, uint64_t address);
