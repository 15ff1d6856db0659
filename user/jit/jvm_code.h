/*
 * The code that samples have met in one JVM. HotSpot's perf map is a snapshot, written on request,
 * that cannot tell what an address held earlier or later. So the code cache itself is read, just
 * after each sample.
 *
 * A method's address passes to another only when a class is unloaded. So what is read names a
 * sample if it was the same before that sample, or if no class was unloaded in between.
 */
#pragma once

#include "jit/jvm.h"

/* Code that was first seen longer than this after a sample does not name it. */
#define JVM_MAX_DELAY_NS NS_PER_SEC
/* Once the JVM has gone, what was seen this long before a sample still does. */
#define JVM_MAX_AGE_NS (250 * NS_PER_MS)
#define JVM_MAX_BLOBS 32768
#define JVM_MAX_METHODS 131072
#define JVM_MAX_MEMORY (128 * MIB)

struct known_blob {
	struct jvm_blob blob;
	uint64_t from_ns, checked_ns; /* it is taken to have been there for this time */
	uint64_t used_ns;
};

struct known_method {
	struct java_method method;
	uint64_t serial; /* no other in this JVM has it */
	uint64_t from_ns; /* it has been at its address since then */
	uint64_t settled_ns; /* jvm_code's, when it was last read */
	uint64_t seen_ns; /* of the sample that it was read for */
};

/* Zeroed, with `jvm` set, is empty. */
struct jvm_code {
	struct jvm *jvm;
	VEC(struct known_blob) blobs; /* by start */
	struct u64map methods; /* by address */
	uint64_t serials;
	size_t memory; /* of what the blobs and methods point to */
	uint64_t unloaded, settled_ns; /* so many classes have been unloaded, and none since then */
	uint64_t checked_ns;
	bool has_gone;
};

/* False if it takes jvm_code__read to answer, or if there is no answer. Reads nothing. */
bool jvm_code__find(struct jvm_code *known, uint64_t address, uint64_t time_ns,
		    struct jit_code *code);
/* Looks at the address, and once for each new sample time at all the code in use. May block. */
void jvm_code__read(struct jvm_code *known, uint64_t address, uint64_t time_ns);
/* NULL if it takes jvm_code__read_method to answer. Reads nothing. */
const struct known_method *jvm_code__method(const struct jvm_code *known, uint64_t address,
					    uint64_t time_ns);
/* May block. */
void jvm_code__read_method(struct jvm_code *known, uint64_t address, uint64_t time_ns);
void jvm_code__clear(struct jvm_code *known);
