/*
 * One function's samples, by instruction and by source line. It is made in two steps: counting
 * needs the profile and no file, and listing.h needs files and no profile.
 *
 * A sample counts once, at the innermost call of the function in its stack. No text is safe to
 * show.
 */
#pragma once

#include "profile/profile.h"
#include "x86/disassembler.h"

#define ANY_COUNTER UINT32_MAX

struct share {
	struct amount self; /* taken at this place */
	struct amount calls; /* taken in what it called, or in the kernel that it entered */
};

static inline void share__add(struct share *sum, const struct share *more)
{
	amount__add(&sum->self, more->self);
	amount__add(&sum->calls, more->calls);
}

struct annotated_line {
	const char *file; /* may be empty */
	uint32_t number;
	const char *srcline; /* `file.c:12`; NULL until the annotation is listed */
	const char *source; /* NULL if it was not found */
	struct share share;
};

/* A line, as reached through inlined calls. */
struct place {
	uint32_t caller; /* the place of the inlined call; 0 in the function itself */
	uint32_t function; /* a text: the inlined function */
	uint32_t line; /* an index of `lines` */
};

struct instruction {
	uint64_t address; /* as objdump shows it */
	uint32_t offset; /* from the function's start */
	uint8_t size, bytes[X86_MAX_INSTRUCTION];
	bool is_system_call, is_target;
	const char *text;
	const char *callee; /* what it calls, or jumps to outside the function; or NULL */
	const struct instruction *target; /* of a jump inside the function; or NULL */
	uint32_t place; /* 0 if unknown */
	struct share share;
};

/* Where the function's code is. */
struct code_address {
	struct dso dso; /* without its strings; of kind DSO_UNKNOWN if it has no file */
	const char *path, *symbol;
	uint64_t start; /* in a frame's terms; without a symbol, any offset in the function */
	enum miss miss;
};

/* Of a function of the table, whose texts it shares. */
struct code_address code_address__of(const struct names *names, uint32_t id);

struct sampled_offset {
	uint32_t offset; /* the low half of a frame's */
	struct share share;
};

struct annotation {
	const char *function, *object;
	bool is_language;
	uint32_t first_line; /* of a language's function, or 0 */
	struct code_address code;
	struct counter_total all; /* every sample that was counted, in any function */
	uint64_t counters; /* a bit for each in which the function has samples */
	struct share share;
	struct amount unplaced; /* the part of that which belongs to no one instruction */
	VEC(struct sampled_offset) offsets;
	VEC(struct annotated_line) lines;
	VEC(struct instruction) instructions; /* by address */
	VEC(const char *) notes; /* sentences for the reader */
	struct intern places, line_index;
	struct strings texts;
};

struct annotation_query {
	const char *function; /* as it is shown */
	const char *object; /* NULL for any */
	uint32_t counter; /* or ANY_COUNTER: the main one of those that sampled the function */
	const struct amount *amounts; /* by entry, in place of the profile's; or NULL */
};

/*
 * The profile keeps lines and offsets. Of several functions of that name, the one with the most
 * samples is taken; of one that was always inlined, the function that holds the most of it. NULL if
 * the profile has none.
 */
struct annotation *annotation__count(const struct profile *profile,
				     const struct annotation_query *query);
void annotation__free(struct annotation *annotation);
DEFINE_AUTO(annotation__free, struct annotation)

/* A copy that lives as long as the annotation. Equal texts have equal addresses. */
const char *annotation__keep(struct annotation *annotation, const char *text);
PRINTF_LIKE(2, 3) void annotation__note(struct annotation *annotation, const char *format, ...);
/* The line's index, adding it if it is new. */
uint32_t annotation__add_line(struct annotation *annotation, const char *file, uint32_t number);
/* Copies of the lines, by file and number, which the caller frees. */
struct annotated_line *annotation__sorted_lines(const struct annotation *annotation);

static inline struct place annotation__place(const struct annotation *annotation, uint32_t id)
{
	return *(const struct place *)intern__item(&annotation->places, id);
}

/* Fills `chain` with a place and its callers, outermost first, and gives their number. */
size_t annotation__chain(const struct annotation *annotation, uint32_t place,
			 uint32_t chain[MAX_INLINE_DEPTH]);

static inline struct amount annotation__total(const struct annotation *annotation)
{
	struct amount total = annotation->share.self;

	amount__add(&total, annotation->share.calls);
	return total;
}
