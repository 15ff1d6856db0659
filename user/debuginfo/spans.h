/* Address ranges that may overlap, each with a value. Where they do, the one added first wins. */
#pragma once

#include "base/vec.h"

#define SPANS_NONE UINT32_MAX

struct span {
	uint64_t start, end;
	uint32_t value;
};

/* Zeroed is empty. Add, finish once, then search; free with vec_free. */
struct spans {
	struct span *items;
	size_t count, capacity;
};

void spans__add(struct spans *spans, uint64_t start, uint64_t end, uint32_t value);
void spans__finish(struct spans *spans);
/* The value at `address`, or SPANS_NONE. */
uint32_t spans__find(const struct spans *spans, uint64_t address);

static inline bool spans__has(const struct spans *spans, uint64_t address)
{
	return spans__find(spans, address) != SPANS_NONE;
}
