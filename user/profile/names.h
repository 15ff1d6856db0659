/*
 * Frames by name. This decides what counts as one function, and owns its texts, so it outlives the
 * catalogs that it was filled from. Id 0 of each table means "none". No text is yet safe to show.
 */
#pragma once

#include "base/intern.h"
#include "event/catalog.h"
#include "event/language.h"

/* html/looks.js knows these numbers. */
enum look {
	LOOK_USER,
	LOOK_KERNEL,
	LOOK_JIT,
	LOOK_THREAD, /* not code: the thread's name, at the root */
	LOOK_TRUNCATED, /* not code: stands for the callers that are missing */
	LOOK_KIND_MASK = 7,
	LOOK_INLINED = 8,
	LOOK_UNNAMED = 16,
	LOOK_LANGUAGE = 32, /* times an enum language, with LOOK_JIT */
};

static inline bool look__is_code(uint32_t look)
{
	return (look & LOOK_KIND_MASK) < LOOK_THREAD;
}

#define TAIL_CALL_MARK " [tail call]"

/* Several may be shown alike, such as one function in two builds. Views add those up. */
struct function {
	uint32_t name; /* a text: demangled, `[module+0xOFFSET]` or `[unknown]` */
	uint32_t object; /* a text */
	uint32_t look;
	/* Where its code is, or 0 if only its name counts. */
	uint32_t dso; /* for names__dso */
	uint64_t start; /* with `unnamed_offsets` and no name, the offset that was sampled */
	uint32_t symbol; /* a text, not demangled; of a language's function, its file */
	uint16_t miss; /* enum miss */
	uint16_t tail_call; /* 1 if it was put back on the stack: `name` ends in TAIL_CALL_MARK */
};

struct named_frame {
	uint32_t function;
	uint32_t holder; /* the function whose code it is: another only for an inlined call */
	uint32_t file, line; /* a text and a number; with `lines` */
	uint32_t start_line; /* of `function`, or 0; with `lines` and `addresses` */
	uint32_t frame; /* the catalog's; with `addresses` */
	uint32_t end; /* of `[truncated]`: the enum stack_end; with `addresses` */
	uint32_t offset; /* the low half of the frame's; with `addresses` or `unnamed_offsets` */
};

/* What tells frames apart, beside their objects. */
struct names_options {
	bool functions, lines, addresses;
	bool unnamed_offsets; /* so that each can be given a name later */
	bool stable; /* leave out what changes from one build to the next */
};

/* Only names.c and same_names.c change the fields. */
struct names {
	struct names_options options;
	struct strings texts;
	struct intern dsos, functions, frames;
	VEC(uint32_t) labels; /* by function: a text, if its name is not enough */
	VEC(uint32_t) file_labels; /* by a file's text: a text, if its last part is not enough */
	VEC(uint32_t) by_frame, by_string; /* of one catalog; 0 until it is needed */
	struct intern keys; /* of that catalog: what its frames of one function share */
	VEC(uint32_t) by_key;
};

void names__init(struct names *names, struct names_options options);
void names__release(struct names *names);
/* Initialises `copy` with the same ids. Only texts may be added to it. */
void names__copy(struct names *copy, const struct names *names);
size_t names__memory(const struct names *names);
/* Call this before using another catalog, or one that was reset. */
void names__forget_catalog(struct names *names);

uint32_t names__add_text(struct names *names, const char *text);
/* The named frame for the innermost frame of a stack, which must not be empty. */
uint32_t names__add_leaf(struct names *names, const struct catalog *catalog, uint32_t stack,
			 bool in_kernel);
/* The same for a frame alone, which is taken to be its own holder. */
uint32_t names__add_frame(struct names *names, const struct catalog *catalog, uint32_t frame,
			  bool in_kernel);
uint32_t names__add_truncation(struct names *names, enum stack_end end);
/* A named frame of another table. */
uint32_t names__adopt(struct names *names, const struct names *from, uint32_t id);
/* Gives a function that had no name the symbol that was found for it. */
void names__set_symbol(struct names *names, uint32_t id, const char *symbol, uint64_t start);

/* Lives as long as the table. Equal texts have equal ids and addresses. */
static inline const char *names__text(const struct names *names, uint32_t id)
{
	return strings__text(&names->texts, id);
}

/* Its name and path are texts of this table. */
static inline struct dso names__dso(const struct names *names, uint32_t id)
{
	return *(const struct dso *)intern__item(&names->dsos, id);
}

static inline struct function names__function(const struct names *names, uint32_t id)
{
	return *(const struct function *)intern__item(&names->functions, id);
}

static inline struct named_frame names__frame(const struct names *names, uint32_t id)
{
	return *(const struct named_frame *)intern__item(&names->frames, id);
}

/* The text that a function is shown as: its name, or its label from same_names.h. */
static inline uint32_t names__shown(const struct names *names, uint32_t function)
{
	return (function < names->labels.count ? names->labels.items[function] : 0)
		       ?: names__function(names, function).name;
}

/* The text for a line of a file: spell_srcline, with the folders that same_names.h has added. */
uint32_t names__add_srcline(struct names *names, uint32_t file, uint32_t line);
/* `file.c:12`, without the file's folder; `??:0` if it is not known. The caller frees it. */
char *spell_srcline(const char *file, uint32_t line);
/* `[object+0xOFFSET]`, which the caller frees. */
char *spell_address(const char *object, uint64_t offset);
