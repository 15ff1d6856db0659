/* Text that other users control: making it safe to show, and parsing numbers strictly. */
#pragma once

#include "base/util.h"

/* The length of the well-formed UTF-8 character at `text`, or 0 if there is none. */
size_t utf8_decode(const char *text, uint32_t *code_point);
/* Writes up to four bytes and returns their count. What is no character becomes `?`. */
size_t utf8_encode(uint32_t code_point, char *out);

/*
 * Replaces, in place and byte for byte, what could steer a terminal or break a line with `_`:
 * C0 and C1 controls, direction overrides, and bytes that are not UTF-8.
 */
void text_sanitize(char *text);

/* A copy that is cut between characters, and ends in `...`, if it has over `most` bytes. */
char *text_shortened(const char *text, size_t most);

/* The length of the byte order mark that some editors start a UTF-8 file with, or 0. */
size_t bom_length(const void *bytes, size_t size);

/* Whole-string parsers. They return -EINVAL, without a message, for anything else. */
int parse_u64(const char *text, uint64_t *value);
/* A number from 0 to 100, which `%` may follow. */
int parse_share(const char *text, double *percent);
/* A byte count such as 4096, 64K, 1.5M or 2GiB; the units are powers of 1024. */
int parse_size(const char *text, uint64_t *bytes);
/* Seconds such as 10 or 0.5, optionally with a unit: ms, s, m, h or d. */
int parse_duration(const char *text, uint64_t *ns);

/* "812 B", "3.4 KiB", "12.0 MiB". */
struct size_text {
	char text[24];
};
struct size_text format_size(uint64_t bytes);
