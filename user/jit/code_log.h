/* A file to which a runtime appends the code that it makes, read as it grows. */
#pragma once

#include "base/cursor.h"
#include "jit/code_table.h"

#define CODE_LOG_MAX_READ (1024 * MIB) /* in all, however often the file is rewritten */
#define CODE_LOG_BUFFER (64 * KIB)

enum log_format {
	LOG_PERF_MAP,
	LOG_JITDUMP,
};

struct code_log {
	/* The opener sets these, and zeroes the rest. */
	enum log_format format;
	int fd; /* or -1 */
	int32_t pid; /* as the process knows it */
	uint64_t born_ns; /* when the process began */
	uint64_t offset; /* of the first byte that is not parsed */

	struct code_table table;
	uint64_t known_from_ns, known_until_ns; /* the table answers for this time */
	struct moment reading; /* when the bytes that are being parsed were written */
	uint64_t bytes_read;
	bool is_refused; /* past a limit, or not of its format */
	bool is_deleted;
	bool may_lag; /* a map ended where a buffer would: its next lines may be of any age */
	bool late_lines; /* such lines came */
	struct {
		uint64_t offset;
		size_t size;
		uint8_t bytes[64];
	} last_read; /* if these change, the file has been rewritten */
	struct {
		bool in_long_line, has_half_line; /* of a map */
		bool has_header, is_timed, is_closed; /* of a jitdump */
		uint64_t latest_ns;
	} parser;
};

/* Reads what is new. May block for as long as the file system likes. */
void code_log__read(struct code_log *log);
/* Forgets the contents, for another file to take this one's place. */
void code_log__restart(struct code_log *log);
void code_log__close(struct code_log *log);
/* As code_table__find, and false if the file may not yet tell of that time. */
bool code_log__find(const struct code_log *log, uint64_t address, uint64_t time_ns,
		    struct jit_code *code);

/*
 * The formats. Each is given what lies at `log->offset`, at most CODE_LOG_BUFFER bytes, and returns
 * how far to move on: past the end to skip bytes, and zero if it needs more.
 */
uint64_t perf_map__parse(struct code_log *log, struct cursor c);
uint64_t jitdump__parse(struct code_log *log, struct cursor c);
