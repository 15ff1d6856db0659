/*
 * Names for code that running processes have made, from their perf maps, their jitdumps and the
 * JVM's code cache. All reading is done on other threads. The caller's waits for it, since a name
 * is only right if it was looked up after the sample; but only for a bounded share of its time.
 * Call from one thread.
 */
#pragma once

#include "jit/code_pages.h"
#include "jit/jvm_code.h"
#include "model/model.h"

#define JIT_MAX_MEMORY (512 * MIB) /* for all processes */

struct jit_sample {
	int32_t pid, tid;
	uint64_t time_ns;
	const struct address_space *space;
	uint64_t generation; /* of a JVM, if BPF has read it; else 0 */
};

struct jit;

struct jit *jit__new(void);
void jit__free(struct jit *jit);
DEFINE_AUTO(jit__free, struct jit)

/* Sets `code->frame` even if it finds no name. The name is valid until the next call. */
bool jit__find(struct jit *jit, const struct jit_sample *sample, uint64_t address,
	       struct jit_code *code);
/*
 * The process's own bytes at an address, or NULL. With `is_fresh`, they are read after the sample
 * if they still can be. They are valid until the next call.
 */
const struct code_page *jit__code_page(struct jit *jit, const struct jit_sample *sample,
				       uint64_t address, bool is_fresh);
/* So many of its bytes as they are now, or none. Likewise. */
struct cursor jit__read(struct jit *jit, const struct jit_sample *sample, uint64_t address,
			size_t size);
/* The Java method that lay at this address, after a jit__find for this sample. Likewise. */
const struct known_method *jit__java_method(struct jit *jit, const struct jit_sample *sample,
					    uint64_t address);
/* As jvm__counters, or NULL if the process runs no JVM yet. */
const uint64_t *jit__jvm_counters(struct jit *jit, const struct jit_sample *sample);
/* A mapping of the file whose code this anonymous one is proven to be a copy of; else NULL. */
const struct mapping *jit__moved_from(struct jit *jit, const struct jit_sample *sample,
				      const struct mapping *mapping);
/* The frame of code without a name, and with one. */
uint32_t anonymous_frame(struct catalog *catalog, uint64_t address);
uint32_t jit_code__frame(const struct jit_code *code, uint64_t address, struct catalog *catalog);
/* Whether no running process has made code, which must be read soon after its samples. */
bool jit__is_idle(const struct jit *jit);
/* Call a few times a second: lets go of the processes that have left the model. */
void jit__tend(struct jit *jit, const struct model *model);

/*
 * A jitdump or a map may be buffered, and complete only when its process ends. A caller that can go
 * over its samples again asks first that such files be kept, and after the last sample finishes.
 */
void jit__keep_late_names(struct jit *jit);
/* True if the files now tell more than they told jit__find. */
bool jit__finish(struct jit *jit);
/* The frame that the finished files give in place of one of a sample's. */
uint32_t jit__late_frame(const struct jit *jit, const struct event *sample, uint32_t id,
			 struct catalog *catalog);
/* Whether jit__late_frame has anything for the process. */
bool jit__has_late_names(const struct jit *jit, int32_t pid);
