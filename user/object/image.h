/*
 * What a profiler needs from one ELF file, read into memory once: its identity, symbols and unwind
 * rules. An image never reads its file again, so the file may be closed, cut or rewritten.
 * Every position here is a file offset. Once read, an image does not change, so threads may share
 * it.
 */
#pragma once

#include "base/cursor.h"
#include "base/util.h"

struct image;

struct image_symbol {
	const char *name; /* not demangled; lives as long as the image */
	uint64_t start_off;
	const struct symtab *table; /* private */
	const struct symtab_entry *entry;
};

/* The name to store, which the caller frees. For folded code, it is `first [or second]`. */
char *image_symbol__full_name(const struct image_symbol *symbol);

/* Exported symbols by which a runtime or a library is known. */
enum landmark {
	LANDMARK_CPYTHON, /* its interpreter loop */
	LANDMARK_V8,
	LANDMARK_HOTSPOT_FIELDS, /* the JVM's descriptions of its own structures */
	LANDMARK_HOTSPOT_TYPES,
	LANDMARK_PHP, /* its interpreter loop */
	LANDMARK_LUAJIT,
	LANDMARK_BEAM,
	LANDMARK_PYTHON_STATE,
	LANDMARK_PYTHON_CODE_TYPE,
	LANDMARK_PYTHON_VERSION, /* from 3.11 on */
	LANDMARK_PYTHON_3_9, /* functions that came with these versions */
	LANDMARK_PYTHON_3_10,
	LANDMARK_PHP_STATE,
	LANDMARK_PHP_VERSION, /* from 8.3 on */
	LANDMARK_PHP_8_0,
	LANDMARK_PHP_8_1,
	LANDMARK_PHP_8_2,
	LANDMARK_V8_MAJOR,
	LANDMARK_V8_MINOR,
	LANDMARK_V8_SHARED, /* two entries of its table for debuggers */
	LANDMARK_V8_SHARED_TYPE,
	LANDMARK_V8_BYTECODE_SIZES,
	LANDMARK_RUBY, /* the function that runs frames */
	LANDMARK_RUBY_SYMBOLS,
	LANDMARK_RUBY_VERSION,
	LANDMARK_RUBY_EVAL, /* these two lead to the first two */
	LANDMARK_RUBY_NAME,
	LANDMARK_MAKECONTEXT, /* these two prepare a fiber's stack */
	LANDMARK_MAKE_FCONTEXT,
	/* From here on they have no bit in image__landmarks. */
	LANDMARK_HOTSPOT_MARKINGS,
	LANDMARK_HOTSPOT_SWEEPS,
	LANDMARK_HOTSPOT_SWEPT,
	LANDMARK_HOTSPOT_REDEFINITIONS,
	LANDMARK_HOTSPOT_HAS_REDEFINED,
	LANDMARK_COUNT
};

#define LANDMARK_BITS LANDMARK_HOTSPOT_MARKINGS

_Static_assert(LANDMARK_BITS <= 32, "a bit for each");

#define LANDMARKS_OF_RUNTIMES ((1U << LANDMARK_MAKECONTEXT) - 1)

/*
 * Reads with pread and leaves `fd` open. Fails without a message: -ENOEXEC for what is not ELF or
 * is malformed, -EFBIG past a limit, another errno for a failed read. Any thread may call these.
 */
int image__from_fd(int fd, struct image **out);
int image__from_memory(const void *bytes, size_t size, struct image **out);
void image__free(struct image *image);
DEFINE_AUTO(image__free, struct image)

/* The GNU build-id and its size, which is 0 if there is none. */
size_t image__build_id(const struct image *image, const uint8_t **bytes);
/* About how many bytes the image holds. */
size_t image__memory(const struct image *image);
/*
 * Keeps large tables compressed, which makes look-ups slower. Call it again to undo what those have
 * unpacked. Nobody may be using the image, and names and rows that it gave are then invalid.
 */
void image__compress(struct image *image);
/* The function that covers `file_off`. Never a neighbour: false if none does. */
bool image__find_symbol(const struct image *image, uint64_t file_off, struct image_symbol *symbol);
bool image__has_code_at(const struct image *image, uint64_t file_off);
bool image__has_fde(const struct image *image, uint64_t file_off);
/* A bit for each landmark that it has. */
uint32_t image__landmarks(const struct image *image);
/* How far `file_off` is into the code that its FDE covers; 0 if it has none. */
uint32_t image__offset_in_fde(const struct image *image, uint64_t file_off);
/* The offset that the landmark would have if the file's first code segment reached that far. */
bool image__find_landmark(const struct image *image, enum landmark landmark, uint64_t *file_off);

/* The first bytes of a landmark that tells a runtime's version or layout; else nothing. */
struct cursor image__landmark_bytes(const struct image *image, enum landmark landmark);

static inline bool image__has_landmark(const struct image *image, enum landmark landmark)
{
	uint64_t file_off;

	return image__find_landmark(image, landmark, &file_off);
}
