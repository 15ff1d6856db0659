/* What the readers of a JVM's code cache, methods, scopes and counters share. */
#pragma once

#include "base/cursor.h"
#include "jit/jvm_layout.h"

#define HEADER_SIZE 512

struct code_heap {
	uint64_t low, high;
	uint64_t segment_map; /* for each segment, how many to go back towards its block's first */
	uint32_t segment_shift;
};

struct jvm {
	int fd;
	struct jvm_layout layout;
	uint32_t version;
	uint64_t counters[JVM_COUNTER_COUNT]; /* their addresses, or 0 */
	struct code_heap heaps[JVM_MAX_HEAPS];
	size_t heap_count;
};

/* A block's header and its blob's, from one read. */
struct header {
	const struct jvm_layout *layout;
	uint8_t bytes[HEADER_SIZE];
};

static inline uint64_t place_of(const struct jvm *jvm, enum jvm_field field)
{
	return jvm->layout.fields[field].place;
}

static inline bool has_field(const struct jvm *jvm, enum jvm_field field)
{
	return jvm->layout.fields[field].width;
}

static inline uint64_t read_field(const struct jvm *jvm, uint64_t object, enum jvm_field field)
{
	return jvm_read_number(jvm->fd, object + place_of(jvm, field),
			       jvm->layout.fields[field].width);
}

static inline uint64_t header_field(const struct header *header, enum jvm_field field)
{
	const struct jvm_layout *layout = header->layout;
	struct cursor c = cursor__over(header->bytes, sizeof(header->bytes));

	cursor__seek(&c, (field == JVM_BLOCK_USED ? 0 : layout->block_size) +
				 layout->fields[field].place);
	return layout->fields[field].width ? cursor__uint(&c, layout->fields[field].width) : 0;
}

/* A number in HotSpot's UNSIGNED5 coding, which has avoided the byte 0 since Java 20. */
uint32_t jvm__take_number(const struct jvm *jvm, struct cursor *c);
/* The caller frees it. NULL if it cannot be read. */
char *jvm__read_method_name(const struct jvm *jvm, uint64_t method);
/* Of the compiled method that starts there. They stay empty if they cannot be read. */
void jvm__read_scopes(const struct jvm *jvm, const struct header *header, uint64_t start,
		      struct java_scopes *scopes);
void jvm__find_counters(struct jvm *jvm);
