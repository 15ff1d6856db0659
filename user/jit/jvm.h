/*
 * The memory of a running HotSpot JVM. It exports a table of where each field of its own structures
 * lies, for debuggers, and so one reader serves its versions. The process is neither stopped nor
 * trusted. Every read may block.
 */
#pragma once

#include "jit/code_table.h"

#define JVM_FILE_NAME "libjvm.so"
#define JVM_MAX_HEAPS 8
#define JAVA_MAX_INLINE_DEPTH 64

/* What a JVM counts before it frees code or methods. */
enum jvm_counter {
	JVM_MARKINGS,
	JVM_SWEEPS,
	JVM_SWEPT,
	JVM_REDEFINITIONS,
	JVM_HAS_REDEFINED, /* one byte */
	JVM_UNLOADED,
	JVM_SHARED_UNLOADED,
	JVM_LOADED,
	JVM_COUNTER_COUNT
};

/* The addresses of gHotSpotVMStructs, gHotSpotVMTypes, and the counters that have symbols. */
struct jvm_tables {
	uint64_t fields, types;
	uint64_t counters[JVM_COUNTER_COUNT];
};

/* The span during which no counter changes. What runs at any time in it stays until it ends. */
struct jvm_generation {
	uint64_t id;
	bool is_first; /* nothing has been freed yet */
	/* The bits of the id that change before these are freed; 0 if the JVM does not count that.
	 */
	uint64_t method_bits, code_bits;
};

/* A place in a method. */
struct java_scope {
	uint64_t method; /* its address in the JVM */
	uint32_t bci; /* the offset in its bytecode */
	uint32_t caller; /* if it is inlined: 1 + the index of that scope */
};

struct java_point {
	uint32_t offset; /* in the compiled code */
	uint32_t scope; /* 1 + its index */
};

struct java_scopes {
	VEC(struct java_point) points;
	VEC(struct java_scope) scopes;
};

struct java_line {
	uint32_t bci, line;
};

struct java_method {
	char *name;
	char *file; /* may be NULL */
	uint64_t code; /* the address of its bytecode */
	uint32_t code_size;
	bool is_replaced; /* by a redefinition, so it is freed with no count */
	VEC(struct java_line) lines;
};

/* A compiled method, a stub or the interpreter. */
struct jvm_blob {
	uint64_t start, end;
	uint64_t identity; /* differs once other code has taken its place */
	struct jit_frame frame;
	char *name;
	uint64_t method; /* 0 if it is none */
	uint64_t code;
	bool is_permanent; /* it was made before any method was compiled, and is never freed */
	struct java_scopes scopes;
};

void java_scopes__release(struct java_scopes *scopes);
void java_method__release(struct java_method *method);
/* 0 if it is not known. */
uint32_t java_method__line(const struct java_method *method, uint32_t bci);
void jvm_blob__release(struct jvm_blob *blob);
/*
 * The methods that the code stands in at a return address, or at the next safepoint or call after
 * any other. Writes up to JAVA_MAX_INLINE_DEPTH, the innermost first, and returns their count.
 */
size_t jvm_blob__scopes_at(const struct jvm_blob *blob, uint64_t address, bool in_call,
			   struct java_scope *out);

/* The address of the first safepoint or call at or after this one; UINT64_MAX if there is none. */
uint64_t jvm_blob__next_point(const struct jvm_blob *blob, uint64_t address);

/* The tables tell neither how scopes are coded nor how an interpreted frame is laid out. */
static inline bool jvm_version__is_known(uint32_t version)
{
	return version >= 8 && version <= 25;
}

struct jvm;

/* Takes over `memory_fd`. NULL if the tables lack something, or the code cache is not made yet. */
struct jvm *jvm__new(int memory_fd, struct jvm_tables tables);
void jvm__free(struct jvm *jvm);

uint32_t jvm__version(const struct jvm *jvm);
/* Whether the address lies in the code cache. Reads nothing. */
bool jvm__holds(const struct jvm *jvm, uint64_t address);
/* The blob that holds the address now. A method is named as in the JVM's own perf map. */
bool jvm__read_blob(const struct jvm *jvm, uint64_t address, struct jvm_blob *blob);
/* That of the blob which starts there now, or 0. */
uint64_t jvm__read_identity(const struct jvm *jvm, uint64_t start);
bool jvm__read_method(const struct jvm *jvm, uint64_t address, struct java_method *method);
/* An address for each counter, or 0. Reads nothing. */
const uint64_t *jvm__counters(const struct jvm *jvm);
/* False if the JVM has gone. */
bool jvm__read_generation(const struct jvm *jvm, struct jvm_generation *generation);
/* The id that goes with these values of the counters. Its lower half is never 0. */
uint64_t jvm_generation__id(const uint32_t *counts);
