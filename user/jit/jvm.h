/*
 * The memory of a running HotSpot JVM. It exports a table of where each field of its own structures
 * lies, for debuggers, and so one reader serves its versions. The process is neither stopped nor
 * trusted. Every read may block.
 */
#pragma once

#include "jit/code_table.h"

#define JVM_MAX_HEAPS 8

/* The addresses of gHotSpotVMStructs and gHotSpotVMTypes. */
struct jvm_tables {
	uint64_t fields, types;
};

/* A compiled method, a stub or the interpreter. */
struct jvm_blob {
	uint64_t start, end;
	uint64_t identity; /* differs once other code has taken its place */
	struct jit_frame frame;
	char *name; /* the caller frees it */
};

struct jvm;

/* Takes over `memory_fd`. NULL if the tables lack something, or the code cache is not made yet. */
struct jvm *jvm__new(int memory_fd, struct jvm_tables tables);
void jvm__free(struct jvm *jvm);

/* Whether the address lies in the code cache. Reads nothing. */
bool jvm__holds(const struct jvm *jvm, uint64_t address);
bool jvm__is_alive(const struct jvm *jvm);
/* The blob that holds the address now. A method is named as in the JVM's own perf map. */
bool jvm__read_blob(const struct jvm *jvm, uint64_t address, struct jvm_blob *blob);
/* That of the blob which starts there now, or 0. */
uint64_t jvm__read_identity(const struct jvm *jvm, uint64_t start);
