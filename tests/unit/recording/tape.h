/* Recordings in memory: making them, reading them back as text, and catching what is printed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "recording/reader.h"
#include "recording/record.h"
#include "recording/writer.h"

#define TAPE_START_NS (100 * NS_PER_SEC)

/* A line for each event, with its stacks spelled out. */
struct transcript {
	struct sink sink;
	const struct catalog *catalog;
	VEC(char *) lines;
};

void transcript__release(struct transcript *transcript);

struct tape {
	int fd;
	char path[32];
	struct catalog *catalog;
	struct writer *writer;
	struct transcript written;
	uint64_t now_ns;
};

/* Its counters are `cpu-clock` and, if there are two, `cycles`. */
void tape__start(struct tape *tape, uint32_t counter_count);
/* An event without a time comes a millisecond after the one before. */
void tape__put(struct tape *tape, struct event event);
/* `text` is `root;...;leaf`. A frame is `dso:name`, `dso:` if it is stripped, or `?`. */
uint32_t tape__stack(struct tape *tape, const char *text);
struct event tape__sample(struct tape *tape, int32_t pid, const char *comm, const char *stack);
/* Ends a chunk, and gives the size of the file. */
size_t tape__flush(struct tape *tape);
void tape__finish(struct tape *tape);
void tape__flip(const struct tape *tape, size_t file_off);
void tape__release(struct tape *tape);

/* Everything in the file, with a NUL after it. The caller frees `items`. */
struct bytes file_contents(int fd);
int file_holding(const void *bytes, size_t size);

struct playback {
	int err;
	struct transcript read;
	struct read_outcome outcome;
	char *messages;
};

struct playback playback__of(const void *bytes, size_t size);
struct playback playback__of_file(int fd);
void playback__release(struct playback *playback);

struct diversion {
	int target, saved, file;
};

struct diversion divert(int target);
/* Puts the descriptor back, and gives what was written to it. The caller frees that. */
char *diversion__end(struct diversion *diversion);

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("`%s` is not in:\n%s", part, text); \
	} while (0)
