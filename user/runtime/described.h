/* What BPF has told of functions, scripts and compiled code, by identity. */
#pragma once

#include "base/cursor.h"
#include "base/u64map.h"
#include "base/vec.h"
#include "sections.h"

struct described_table {
	VEC(uint8_t) bytes;
	uint64_t value;
};

/* From `at` on, until the next one. */
struct described_step {
	uint32_t at, to, within;
};

struct description {
	char *name, *class, *file; /* UTF-8, as far as the language keeps to that */
	uint32_t number;
	struct described_table lines, index;
	VEC(uint64_t) values;
	/* For a runtime that decodes a table only once. */
	VEC(struct described_step) steps;
	bool is_decoded;
	uint64_t process; /* that used it last */
};

/* Zeroed is empty. What has not been used lately is forgotten. */
struct described {
	struct u64map recent, older;
	size_t memory; /* of the recent ones */
	uint64_t process; /* of the current section */
	struct u64map sampled; /* the processes since `swept_ns` */
	uint64_t swept_ns;
};

/*
 * Call before each section. Descriptions are valid until then. Those of a process that has had no
 * sample for a while are dropped, and BPF is told through `tables` to send them again.
 */
void described__tend(struct described *described, struct interpreter_tables *tables,
		     uint64_t process, uint64_t time_ns);
/* The next item that is not part of a description. False at the section's end. */
bool described__next_item(struct described *described, struct cursor *section,
			  struct frame_item *item);
struct description *described__find(struct described *described, uint64_t identity);
/* Tells BPF to send the description with its next use. */
void described__ask_again(struct interpreter_tables *tables, uint64_t identity);
/* Once `steps` is filled. */
void described__note_decoded(struct described *described, struct description *description);
void described__clear(struct described *described);

static inline struct cursor described_table__cursor(const struct described_table *table)
{
	return cursor__over(table->bytes.items, table->bytes.count);
}

/* 0 if it has none. */
static inline uint64_t description__value(const struct description *description, size_t index)
{
	return index < description->values.count ? description->values.items[index] : 0;
}
