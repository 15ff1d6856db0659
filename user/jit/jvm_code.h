/*
 * The code that samples have met in one JVM. HotSpot's perf map is a snapshot, written on request,
 * that cannot tell what an address held earlier or later. So the code cache itself is read, just
 * after each sample.
 *
 * By then the JVM may have freed that code, or a method, and put another in its place. So what is
 * read names a sample only on one of two proofs:
 *
 * - It was seen there both before and after the sample.
 * - It ran in the sample's generation (jvm_counters.c). BPF reads the counters during the sample.
 *   Until it knows where they are, readings before and after the sample stand in for that.
 */
#pragma once

#include "jit/jvm.h"

#define JVM_MAX_BLOBS 32768
#define JVM_MAX_METHODS 131072
#define JVM_MAX_MEMORY (128 * MIB)

/* When a sample was taken. */
struct jvm_moment {
	uint64_t time_ns;
	uint64_t generation; /* its id, or 0 if BPF did not read it */
};

/* When a blob or a method is known to have been at its address. */
struct jvm_proof {
	uint64_t from_ns, until_ns;
	uint64_t generation; /* or 0 */
};

struct known_blob {
	struct jvm_blob blob;
	struct jvm_proof proof;
	uint64_t used_ns;
};

struct known_method {
	struct java_method method;
	uint64_t serial; /* no other in this JVM has it */
	struct jvm_proof proof;
};

/* Zeroed is empty. */
struct jvm_code {
	struct jvm *jvm;
	VEC(struct known_blob) blobs; /* by start */
	struct u64map methods; /* by address */
	uint64_t serials;
	size_t memory; /* of what the blobs and methods point to */
	struct jvm_generation generation; /* as it was last read */
	uint64_t since_ns, until_ns; /* it is known to have lasted this long */
	uint64_t checked_ns; /* all the blobs in use */
	bool has_gone;
};

/* Takes over `jvm`, which may be NULL. May block. */
void jvm_code__start(struct jvm_code *known, struct jvm *jvm);
void jvm_code__clear(struct jvm_code *known);

/* These read nothing. A sample may have no answer even when nothing is left to read. */
bool jvm_code__find(struct jvm_code *known, uint64_t address, struct jvm_moment moment,
		    struct jit_code *code);
bool jvm_code__needs_read(struct jvm_code *known, uint64_t address, struct jvm_moment moment);
const struct known_method *jvm_code__method(struct jvm_code *known, uint64_t address,
					    struct jvm_moment moment);
bool jvm_code__needs_method(struct jvm_code *known, uint64_t address, struct jvm_moment moment);

/* These may block. The sample must have run what is at the address. */
void jvm_code__read(struct jvm_code *known, uint64_t address, struct jvm_moment moment);
void jvm_code__read_method(struct jvm_code *known, uint64_t address, struct jvm_moment moment);
