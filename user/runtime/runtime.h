/*
 * A language's runtime is a folder here and a row in table.c.
 *
 * A runtime adds frames to a sample's native ones, and gives its interpreter's own frames a role.
 * All are stored, and --frames chooses among them when the recording is read. HotSpot's frames are
 * in the stack copy, so user space finds them. The others' are on a heap that changes at once, so
 * BPF reads them.
 */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "event/language.h"
#include "jit/jit.h"
#include "runtime/described.h"
#include "symbolize/memo.h"
#include "unwind/unwind.h"

/* A place in a function. No two functions ever have one `function`, and none has 0. */
struct frame_key {
	uint64_t function, position;
};

/* A language's frame. The catalog has copied the texts once splice__add returns. */
struct runtime_frame {
	enum language language;
	const char *function; /* NULL if it is not known */
	const char *file; /* may be NULL */
	uint32_t line;
	uint32_t first_line; /* 0 if the name alone tells the function from all others */
	bool is_compiled;
};

enum native_use {
	NATIVE_KEPT = FRAME_PLAIN,
	NATIVE_MACHINERY = FRAME_MACHINERY,
	NATIVE_OF_UNKNOWN_RUNTIME = FRAME_UNKNOWN_RUNTIME,
	NATIVE_REPLACED, /* by the frames that are put on top of it */
};

struct spliced {
	uint32_t native, order, frame;
};

/* What BPF found at an address in code or on the stack. */
struct anchor {
	uint64_t address, identity;
	uint32_t position, kind;
};

/* One sample's native frames, and the frames that runtimes put among them. */
struct splice {
	const struct unwind_input *input;
	const struct unwind_frame *native; /* the innermost first */
	size_t native_count;
	enum stack_end end; /* a runtime may cut the stack */
	uint32_t landmarks; /* of the process, as far as they are known */
	/* NULL unless the process is running. */
	struct jit *jit;
	const struct jit_sample *sample;
	struct interpreter_tables *tables;
	struct described described;
	/* For a runtime, while it adds its frames. */
	VEC(struct frame_item) items;
	VEC(uint32_t) hosts;
	VEC(struct anchor) anchors;
	/* Private. */
	struct catalog *catalog;
	VEC(struct spliced) added;
	bool has_uses;
	uint8_t uses[STACK_MAX_FRAMES];
	struct frame_memo memo;
};

void splice__release(struct splice *splice);
/* Puts a frame on top of a native one and those put there before; under all, at `native_count`. */
void splice__add(struct splice *splice, size_t native, struct frame_key key,
		 const struct runtime_frame *frame);
/* The same for a frame that was added lately under this key. False if none is remembered. */
bool splice__add_again(struct splice *splice, size_t native, struct frame_key key);
/* NULL for identity 0, and if it was lost; BPF is then asked to send it again. */
struct description *splice__description(struct splice *splice, uint64_t identity);
void splice__use(struct splice *splice, size_t native, enum native_use use);
/*
 * The whole stack, given the catalog's frames for the native ones that were not replaced. If it is
 * too deep it loses its outer part, and `end` says so. Leaves the splice empty.
 */
uint32_t splice__finish(struct splice *splice, const uint32_t *native_ids);

/* The contents of a sample's section; empty if it has none of that type. */
struct cursor sections__find(struct cursor sections, enum section_type type);

/* A runtime whose frames BPF walks: see interpreters.h. */
struct interpreter_module {
	enum interpreter_kind kind;
	enum language language;
	const char *file_name; /* how its file's name usually starts, after any `lib` */
	enum landmark loop; /* the function that runs frames */
	const char *loop_name;
	bool (*is_loop)(const struct code_place *place); /* in place of that name */
	bool jumps_to_made_code; /* which then runs in the loop's frame */
	/* All but the key. False for a version that is not known. */
	bool (*describe)(const struct image *image, struct interpreter *out);
	/* The rest may be NULL. The first replaces the others, which are for a list of frames. */
	void (*add_frames)(const struct interpreter_module *module, struct splice *splice,
			   struct cursor section);
	char *(*name)(const struct description *function); /* NULL for one that is not shown */
	uint32_t (*line)(const struct description *function, uint32_t position);
};

/* Tells BPF that the process runs the interpreter that it maps there. False if that is not known.
 */
bool interpreter__announce(const struct interpreter_module *module,
			   struct interpreter_tables *tables, uint64_t space,
			   const struct mapping *mapping);
void interpreter__add_frames(const struct interpreter_module *module, struct splice *splice);

/* Any member may be NULL. */
struct runtime {
	const struct unwind_helper *unwind;
	/* Called for each sample that was unwound. */
	void (*add_frames)(struct splice *splice);
	const struct interpreter_module *interpreter;
	const char *versions; /* those whose own functions are frames */
	/* Called for each new mapping. `process` stands for the thread that made it. */
	void (*note_mapping)(const struct mapping *mapping, struct jit *jit,
			     const struct jit_sample *process, struct interpreter_tables *tables);
	/* For `struct jit_sample`; 0 if the sample is not of this runtime. */
	uint64_t (*generation)(struct cursor sections);
};

/* Every runtime, and then NULL. */
extern const struct runtime *const all_runtimes[];

struct unwind_helpers runtimes__unwind_helpers(const struct runtime *const *runtimes);
/* The interpreter that a file of this name usually is, or NULL. */
const struct runtime *runtimes__of_file(const struct runtime *const *runtimes, const char *path);
/* For a new mapping, so that BPF need not wait for a sample to be unwound. Loads few files. */
void runtimes__note_mapping(const struct runtime *const *runtimes, const struct mapping *mapping,
			    struct jit *jit, const struct jit_sample *process,
			    struct interpreter_tables *tables);
uint64_t runtimes__generation(const struct runtime *const *runtimes, struct cursor sections);
