/* A language's runtime is a folder here and a row in table.c. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "sections.h"
#include "unwind/unwind.h"

/* A frame that no file describes. The catalog has copied the texts once splice__add returns. */
struct runtime_frame {
	const char *object, *function;
	const char *file; /* may be NULL */
	uint32_t line;
	bool inlined;
};

struct spliced {
	uint32_t native, order, frame;
};

/* One sample's native frames, and the frames that runtimes put among them. */
struct splice {
	const struct unwind_input *input;
	const struct unwind_frame *native; /* the innermost first */
	size_t native_count;
	/* Private. */
	struct catalog *catalog;
	VEC(struct spliced) added;
};

/* Puts a frame on top of a native one, and of those that were put there before. */
void splice__add(struct splice *splice, size_t native, const struct runtime_frame *frame);
/*
 * The whole stack, given the catalog's frames for the native ones. If it is too deep it loses its
 * outer part, and `end` says so. Leaves the splice empty.
 */
uint32_t splice__finish(struct splice *splice, const uint32_t *native_ids, enum stack_end *end);

/* The contents of a sample's section; empty if it has none of that type. */
struct cursor sections__find(struct cursor sections, enum section_type type);

/* Any member may be NULL. */
struct runtime {
	const struct unwind_helper *unwind;
	/* Called for each sample that was unwound. */
	void (*add_frames)(struct splice *splice);
};

/* Every runtime, and then NULL. */
extern const struct runtime *const all_runtimes[];

struct unwind_helpers runtimes__unwind_helpers(const struct runtime *const *runtimes);
