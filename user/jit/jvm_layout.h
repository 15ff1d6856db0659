/* Where a JVM keeps the fields that are read here, according to its own tables. */
#pragma once

#include "jit/jvm.h"

enum jvm_field {
	/* Only some versions have these. */
	JVM_CLASS_SOURCE,
	JVM_CLASS_POOL,
	JVM_POOL_SOURCE,
	JVM_NMETHOD_DEPENDENCIES,
	JVM_NMETHOD_METADATA,
	JVM_NMETHOD_IMMUTABLE,
	JVM_NMETHOD_IMMUTABLE_SIZE,
	JVM_BLOB_DATA,
	JVM_BLOB_MUTABLE,
	JVM_BLOB_RELOCATION_SIZE,
	JVM_VERSION, /* a static field: its place is an address */
	JVM_COUNTERS, /* likewise */
	JVM_NMETHOD_POINTS,
	JVM_NMETHOD_SCOPES, /* an address or an offset, by its width */
	JVM_CONST_CODE_SIZE,
	JVM_CONST_FLAGS,
	JVM_HEAPS, /* static */
	JVM_ONLY_HEAP, /* static, in Java 8 */
	/* All have these. */
	JVM_ARRAY_LENGTH,
	JVM_ARRAY_ITEMS,
	JVM_HEAP_MEMORY,
	JVM_HEAP_SEGMENT_MAP,
	JVM_HEAP_SEGMENT_SHIFT,
	JVM_SPACE_LOW,
	JVM_SPACE_HIGH,
	JVM_BLOCK_USED,
	JVM_BLOB_NAME,
	JVM_BLOB_SIZE,
	JVM_BLOB_FRAME_WORDS,
	JVM_BLOB_FRAME_COMPLETE,
	JVM_BLOB_CODE, /* an address or an offset, by its width */
	JVM_NMETHOD_METHOD,
	JVM_NMETHOD_ID,
	JVM_METHOD_CONST,
	JVM_CONST_POOL,
	JVM_CONST_NAME,
	JVM_CONST_SIGNATURE,
	JVM_POOL_CLASS,
	JVM_CLASS_NAME,
	JVM_SYMBOL_LENGTH,
	JVM_SYMBOL_BODY,
	JVM_FIELD_COUNT
};

struct jvm_layout {
	struct {
		uint64_t place;
		uint8_t width; /* 0 if the JVM has no such field */
	} fields[JVM_FIELD_COUNT];
	uint64_t block_size, pool_size; /* of the headers of a blob and of a pool's entries */
	uint64_t const_size; /* of the header of a method's bytecode */
};

/* False if a field that is needed is not there. */
bool jvm_layout__read(struct jvm_layout *layout, int memory_fd, struct jvm_tables tables);

/* Zero if it cannot be read. */
uint64_t jvm_read_number(int memory_fd, uint64_t address, size_t width);
/* Cut to fit; empty if it cannot be read. */
void jvm_read_text(int memory_fd, uint64_t address, char *text, size_t size);
