/* What samples can be grouped by. */
#pragma once

#include "base/util.h"

enum key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_DSO,
	KEY_SYM,
	KEY_CGROUP,
	KEY_CPU,
	KEY_SRCLINE, /* needs stacks with DETAIL_LINES or more */
	KEY_NAMESPACE,
	KEY_POD,
	KEY_CONTAINER,
	KEY_COUNT
};

/* In the order of the columns, each at most once. */
struct keys {
	enum key items[KEY_COUNT];
	size_t count;
};

/* As `--sort` and JSON spell it. */
const char *key__name(enum key key);
/* Also takes perf's `symbol`. False if there is no such key. */
bool key__parse(const char *name, enum key *key);
bool key__is_number(enum key key);
bool keys__has(const struct keys *keys, enum key key);
