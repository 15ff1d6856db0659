/*
 * The code that samples have met in one JVM. HotSpot's perf map is a snapshot, written on request,
 * that cannot tell what an address held earlier or later. So the code cache itself is read, just
 * after each sample.
 */
#pragma once

#include "jit/jvm.h"

/* Code that was first seen longer than this after a sample does not name it. */
#define JVM_MAX_DELAY_NS NS_PER_SEC
/* Once the JVM has gone, what was seen this long before a sample still does. */
#define JVM_MAX_AGE_NS (250 * NS_PER_MS)
#define JVM_MAX_BLOBS 32768

struct known_blob {
	struct jvm_blob blob;
	uint64_t from_ns, checked_ns; /* it is taken to have been there for this time */
	uint64_t used_ns;
};

/* Zeroed, with `jvm` set, is empty. */
struct jvm_code {
	struct jvm *jvm;
	VEC(struct known_blob) blobs; /* by start */
	uint64_t checked_ns;
	bool has_gone;
};

/* False if it takes jvm_code__read to answer, or if there is no answer. Reads nothing. */
bool jvm_code__find(struct jvm_code *known, uint64_t address, uint64_t time_ns,
		    struct jit_code *code);
/* Looks at the address, and once for each new sample time at all the code in use. May block. */
void jvm_code__read(struct jvm_code *known, uint64_t address, uint64_t time_ns);
void jvm_code__clear(struct jvm_code *known);
