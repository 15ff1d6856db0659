/*
 * The constants of the recording format, which docs/format.md describes. Released files must open
 * forever: add record types, trailing fields and trailing columns, and never renumber.
 */
#pragma once

#include "base/util.h"

#define FORMAT_VERSION 1
#define FORMAT_MAGIC "\x89TSTACK\n"
#define FORMAT_MAGIC_SIZE 8
#define CHUNK_MARKER "\xf5TC1"
#define CHUNK_MARKER_SIZE 4

#define CHUNK_MAX_RAW (4 * MIB)
#define CHUNK_MAX_PACKED (CHUNK_MAX_RAW + 64 * KIB)
#define STRING_MAX_LENGTH 32767

/* These two are stored as they lie in memory, on a little-endian machine. */
struct file_header {
	char magic[FORMAT_MAGIC_SIZE];
	uint32_t version;
	uint32_t crc; /* of the fields above */
};

struct chunk_header {
	char marker[CHUNK_MARKER_SIZE];
	uint8_t file_id[8]; /* random, so that recorded text cannot pose as a chunk */
	uint32_t sequence;
	uint32_t epoch; /* ids start again when it changes */
	uint32_t packed_size, raw_size;
	uint32_t packed_crc;
	uint32_t crc; /* of the fields above */
};

_Static_assert(sizeof(struct file_header) == 16 && sizeof(struct chunk_header) == 36 &&
		       __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "headers are copied to and from the file");

enum record_type {
	RECORD_INFO = 1,
	RECORD_END,
	RECORD_STRINGS,
	RECORD_DSOS,
	RECORD_SYMBOLS,
	RECORD_FRAMES,
	RECORD_STACKS,
	RECORD_THREADS,
	RECORD_SAMPLES,
	RECORD_TAKE, /* the next so many rows of SAMPLES happen here */
	RECORD_FORK = 16,
	RECORD_EXEC,
	RECORD_COMM,
	RECORD_MMAP,
	RECORD_MUNMAP,
	RECORD_EXIT,
	RECORD_CMDLINE,
	RECORD_STALE,
	RECORD_SYNCED,
	RECORD_LOST,
	RECORD_IDLE,
};

/* The columns of each table. */
enum {
	STRINGS_TEXT,
	STRINGS_COLUMNS
};

enum {
	DSOS_NAME,
	DSOS_PATH,
	DSOS_KIND,
	DSOS_SIZE,
	DSOS_BUILD_ID,
	DSOS_COLUMNS
};

enum {
	SYMBOLS_DSO,
	SYMBOLS_NAME,
	SYMBOLS_START,
	SYMBOLS_COLUMNS
};

enum {
	FRAMES_MISS,
	FRAMES_DSO,
	FRAMES_SYMBOL,
	FRAMES_OFFSET,
	FRAMES_INTO,
	FRAMES_LOCATION,
	FRAMES_ROLE,
	FRAMES_COLUMNS
};

enum {
	STACKS_CALLERS,
	STACKS_LENGTH,
	STACKS_FRAME,
	STACKS_COLUMNS
};

enum {
	THREADS_PID,
	THREADS_TID,
	THREADS_COMM,
	THREADS_CGROUP,
	THREADS_CONTAINER,
	THREADS_COLUMNS
};

enum {
	SAMPLES_CPU,
	SAMPLES_THREAD,
	SAMPLES_TIME,
	SAMPLES_COUNTER,
	SAMPLES_PERIOD,
	SAMPLES_END,
	SAMPLES_USER,
	SAMPLES_KERNEL,
	SAMPLES_EXACT,
	SAMPLES_DETAILS,
	SAMPLES_COLUMNS
};

#define TABLE_MAX_COLUMNS SAMPLES_COLUMNS

/* A reference to a table's entry is one of these, or the entry's id plus one. */
enum {
	REF_NONE,
	REF_NEXT, /* the chunk's first new entry that no REF_NEXT has named yet */
};

/* A sample is stored as its difference from the chunk's previous one in slot `cpu % CPU_SLOTS`. */
#define CPU_SLOTS 256

struct cpu_slot {
	uint64_t thread, time_us, step_us, period;
};

static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t code)
{
	return code >> 1 ^ -(code & 1);
}
