/* Writes JSON, placing the commas. Strings may hold any bytes. */
#pragma once

#include "base/util.h"

/* Start with `{ .out = file }`. Write errors are left in the stream. */
struct json {
	FILE *out;
	bool needs_comma;
};

/* `key` is NULL at the top level and in an array. `bracket` is one of `{[` or `}]`. */
void json__open(struct json *json, const char *key, char bracket);
void json__close(struct json *json, char bracket);
/* A byte that is not UTF-8 becomes U+FFFD; what could steer a terminal is escaped. */
void json__string(struct json *json, const char *key, const char *text);
void json__u64(struct json *json, const char *key, uint64_t value);
void json__i64(struct json *json, const char *key, int64_t value);
/* As a string, since JSON readers round large numbers. */
void json__hex(struct json *json, const char *key, uint64_t value);
void json__bool(struct json *json, const char *key, bool value);
void json__null(struct json *json, const char *key);
