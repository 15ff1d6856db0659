#include "base/idlist.h"

#include <errno.h>

#include "base/text.h"

static int compare_ids(const void *a, const void *b)
{
	return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

void idlist__sort(struct idlist *list)
{
	size_t kept = 0;

	vec_sort(list, compare_ids);
	vec_for_each(id, list) {
		if (!kept || list->items[kept - 1] != *id)
			list->items[kept++] = *id;
	}
	list->count = kept;
}

int idlist__parse(struct idlist *list, const char *text, uint32_t largest)
{
	AUTO(free) char *copy = xstrdup(text);
	char *rest = copy;
	size_t before = list->count;

	/* Spaces and newlines separate too, so that the output of pidof and pgrep can be given. */
	for (char *item; (item = strsep(&rest, ", \n"));) {
		uint64_t first, last;

		if (!*item)
			continue;
		char *from = strsep(&item, "-");

		if (parse_u64(from, &first) || parse_u64(item ?: from, &last) || first > last ||
		    last > largest)
			return -EINVAL;
		for (uint64_t id = first; id <= last; id++)
			vec_push(list, id);
	}
	if (list->count == before)
		return -EINVAL;
	idlist__sort(list);
	return 0;
}

bool idlist__has(const struct idlist *list, uint32_t id)
{
	return list->count && bsearch(&id, list->items, list->count, sizeof(id), compare_ids);
}
