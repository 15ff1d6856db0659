/*
 * The catalog holds everything that a sample refers to, once each, under small ids: strings,
 * objects (DSOs), symbols, frames and stacks. A source of events adds to the catalog that it was
 * given, and consumers look ids up in the same one.
 *
 * Ids are dense, given in order of arrival, and an entry refers only to entries that came before
 * it. Id 0 of every table exists from the start and means "none": the empty string, the `[unknown]`
 * object, no symbol, a frame outside every mapping, the empty stack.
 */
#pragma once

#include "base/util.h"

/* The numbers in this file's enums are stored in recordings: add to the end, never renumber. */

enum dso_kind {
	DSO_UNKNOWN,
	DSO_FILE,
	DSO_VDSO,
	DSO_ANON, /* executable memory without a file, as a JIT compiler makes */
	DSO_KERNEL,
	DSO_MODULE, /* also BPF programs and other code that the kernel generates */
	DSO_LANGUAGE, /* the functions of one language: see language.h */
	DSO_KIND_COUNT
};

/* Why a frame has no name. */
enum miss {
	MISS_NONE,
	MISS_NO_MAPPING, /* the address is outside every known mapping */
	MISS_NO_SYMBOL, /* no symbol covers it: the code is stripped */
	MISS_ANONYMOUS, /* it is in anonymous memory */
	MISS_FILE_GONE, /* no path led to the mapped file any more */
	MISS_FILE_CHANGED, /* the file is not the one that was mapped */
	MISS_FILE_UNREADABLE, /* opening or reading failed, or took too long */
	MISS_BAD_ELF, /* not ELF, malformed, or past a limit */
	MISS_LOST_EVENTS, /* mapping events were lost, and the process was not yet read again */
	MISS_KERNEL_HIDDEN, /* kallsyms gave no addresses */
	MISS_DAMAGED, /* its description was in a damaged chunk of the recording */
	MISS_UNKNOWN_RECORD, /* a record from a later version changed the process */
	MISS_FUNCTION_UNREAD, /* a language's function was gone, or could not be read in time */
	MISS_COUNT
};

/* Which values of `--frames` show a frame. */
enum frame_role {
	FRAME_PLAIN,
	FRAME_MACHINERY, /* an interpreter's own code, in a stack that has its language's frames */
	FRAME_INTERPRETED, /* a language's frame that has no native one of its own */
	FRAME_UNKNOWN_RUNTIME, /* an interpreter's loop, of a version whose frames cannot be read */
	FRAME_ROLE_COUNT
};

/* How the walk of a sample's user stack ended. All after STACK_KERNEL_ONLY count as truncated. */
enum stack_end {
	STACK_WHOLE, /* at a recognised process or thread entry */
	STACK_KERNEL_ONLY, /* no user frames exist: a kernel thread, or inside exec or exit */
	STACK_COPY_LIMIT, /* the stack is deeper than what was copied */
	STACK_COPY_FAILED, /* a page that the walk needed was not in memory */
	STACK_NO_UNWIND_INFO, /* no rule for an address, and no usable frame pointer */
	STACK_NO_MAPPING, /* a return address is outside every known mapping */
	STACK_BAD_FRAME, /* a rule could not be evaluated, or did not move up the stack */
	STACK_TOO_DEEP, /* more than STACK_MAX_FRAMES */
	STACK_DAMAGED, /* its outer part was in a damaged chunk of the recording */
	STACK_NO_REGISTERS, /* an NMI came before the kernel had saved the user's registers */
	STACK_END_COUNT
};

#define STACK_MAX_FRAMES 16384
/* What the catalog takes for each frame of a stack that shares nothing with the others. */
#define STACK_BYTES sizeof(uint32_t)
#define MAX_INLINE_DEPTH 256 /* with the function that holds the calls */
#define FRAME_MAX_INTO 0xffffff
#define BUILD_ID_MAX 32

struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX]; /* zero past `size` */
};

/* Entries are compared byte by byte, so they have no hidden padding. */

struct dso {
	uint32_t name; /* string, as perf spells it: `libc.so.6`, `[scsi_mod]` */
	uint32_t path; /* string */
	uint64_t size; /* of the file; 0 if unknown */
	struct build_id build_id;
	uint8_t kind; /* enum dso_kind */
	uint8_t unused[6];
};

struct symbol {
	uint32_t dso;
	uint32_t name; /* string, as the object spells it: not demangled */
	uint64_t start; /* in the same terms as a frame's offset */
};

/*
 * `offset` is a file offset in a file or the vDSO, the distance from `_stext` or from its first
 * symbol in the kernel or a module, and an address in anonymous memory. In a calling frame it lies
 * inside the call instruction: one byte before the return address.
 */
struct frame {
	uint32_t dso;
	uint32_t symbol; /* 0 if and only if `miss` is set */
	uint64_t offset;
	uint32_t miss : 6; /* enum miss */
	uint32_t role : 2; /* enum frame_role */
	uint32_t into : 24; /* without a symbol: the offset in its function, or 0 if unknown */
	uint32_t location; /* stored only for code that no file will describe later */
};

/*
 * A frame's place in the source. An inlined call is a frame of its own, on top of the frame of the
 * function that holds it, with the inlined function as its symbol. In a file it has the same
 * offset.
 *
 * A function that left the stack by a tail call may be put back when a recording is read. Its
 * offset lies inside the jump, or is the function's start if several jumps could have been taken.
 */
struct location {
	uint32_t file; /* string; may be empty */
	uint32_t line; /* 0 if unknown */
	uint32_t inlined; /* 0 or 1 */
	/* These are never stored. */
	uint32_t start_line; /* where the function is declared; 0 if unknown */
	uint32_t tail_call; /* 1 if the frame was put back */
};

/* A stack is its innermost frame and the stack of that frame's callers. */
struct stack {
	uint32_t callers;
	uint32_t frame;
};

struct catalog_counts {
	uint32_t strings, dsos, symbols, frames, stacks;
};

struct catalog;

struct catalog *catalog__new(void);
void catalog__free(struct catalog *catalog);
DEFINE_AUTO(catalog__free, struct catalog)

/*
 * Forgets every entry, which bounds a long recording's memory. Whoever keeps ids between events
 * must drop them when catalog__generation changes.
 */
void catalog__reset(struct catalog *catalog);
uint64_t catalog__generation(const struct catalog *catalog);
size_t catalog__memory(const struct catalog *catalog);
/* Whether any frame is other than FRAME_PLAIN. */
bool catalog__has_roles(const struct catalog *catalog);
struct catalog_counts catalog__counts(const struct catalog *catalog);

uint32_t catalog__add_string(struct catalog *catalog, const char *text);
uint32_t catalog__add_dso(struct catalog *catalog, const struct dso *dso);
uint32_t catalog__add_symbol(struct catalog *catalog, const struct symbol *symbol);
uint32_t catalog__add_frame(struct catalog *catalog, const struct frame *frame);
uint32_t catalog__add_location(struct catalog *catalog, const struct location *location);
uint32_t catalog__add_stack(struct catalog *catalog, uint32_t callers, uint32_t frame);
/* 0 if it has not been added. */
uint32_t catalog__find_stack(const struct catalog *catalog, uint32_t callers, uint32_t frame);
/* The stack of these frames, which are given innermost first. */
uint32_t catalog__add_frames(struct catalog *catalog, const uint32_t *frames, size_t count);

/* The id must exist. A string lives until the catalog is reset. */
const char *catalog__string(const struct catalog *catalog, uint32_t id);
struct dso catalog__dso(const struct catalog *catalog, uint32_t id);
struct symbol catalog__symbol(const struct catalog *catalog, uint32_t id);
struct frame catalog__frame(const struct catalog *catalog, uint32_t id);
struct location catalog__location(const struct catalog *catalog, uint32_t id);
struct stack catalog__stack(const struct catalog *catalog, uint32_t id);

/* The innermost frame of a stack that is no inlined call: that of the function that really ran. */
uint32_t real_frame(const struct catalog *catalog, uint32_t stack);

static inline bool dso_kind__is_kernel(enum dso_kind kind)
{
	return kind == DSO_KERNEL || kind == DSO_MODULE;
}

static inline bool dso_kind__has_no_file(enum dso_kind kind)
{
	return kind == DSO_UNKNOWN || kind == DSO_ANON || kind == DSO_LANGUAGE;
}

static inline bool frame__is_inlined(const struct catalog *catalog, const struct frame *frame)
{
	return frame->location && catalog__location(catalog, frame->location).inlined;
}

static inline bool stack_end__is_truncated(enum stack_end end)
{
	return end > STACK_KERNEL_ONLY;
}

/* Lower-case identifiers, as `report --stats` prints them. */
const char *miss__name(enum miss miss);
const char *stack_end__name(enum stack_end end);
