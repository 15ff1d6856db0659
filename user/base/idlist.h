/* Lists of pids, tids or CPUs, as people and the kernel write them: `0-3,8`. */
#pragma once

#include "base/vec.h"

/* Sorted, without repeats. Zeroed is empty; free with vec_free. */
struct idlist {
	uint32_t *items;
	size_t count, capacity;
};

/* Adds to the list. -EINVAL, without a message, unless every id is at most `largest`. */
int idlist__parse(struct idlist *list, const char *text, uint32_t largest);
/* Restores the order after vec_push. */
void idlist__sort(struct idlist *list);
bool idlist__has(const struct idlist *list, uint32_t id);

static inline void idlist__release_auto(struct idlist *list)
{
	vec_free(list);
}
