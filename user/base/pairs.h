/* Names with values, in order of arrival: labels, attributes, headers. */
#pragma once

#include "base/vec.h"

struct pair {
	char *name, *value;
};

/* Zeroed is empty. It owns its texts. */
struct pairs {
	struct pair *items;
	size_t count, capacity;
};

void pairs__release(struct pairs *pairs);

static inline void pairs__release_auto(struct pairs *pairs)
{
	pairs__release(pairs);
}

/* The value, or NULL. */
const char *pairs__find(const struct pairs *pairs, const char *name);
/* Adds or replaces. */
void pairs__set(struct pairs *pairs, const char *name, const char *value);
/*
 * Sets those of a list as OpenTelemetry's variables hold it: `a=1, b=x%20y`. Gives NULL, or what is
 * wrong, without quoting the list.
 */
const char *pairs__parse(struct pairs *pairs, const char *list);
/* Whether it is UTF-8 without control characters, as a name or a value must be. */
bool is_plain_text(const char *text);
