#include "base/paths.h"

void paths__init(struct paths *paths)
{
	*paths = (struct paths){ 0 };
	/* Not a step that a real path can have. */
	vec_push(&paths->branches, (struct path_step){ .item = UINT32_MAX });
	vec_push(&paths->links, PATH_BRANCH);
}

void paths__release(struct paths *paths)
{
	vec_free(&paths->links);
	vec_free(&paths->branches);
	u64map__clear(&paths->branch_ids);
}

void paths__copy(struct paths *copy, const struct paths *paths)
{
	*copy = (struct paths){ 0 };
	vec_copy(&copy->links, &paths->links);
	vec_copy(&copy->branches, &paths->branches);
}

size_t paths__memory(const struct paths *paths)
{
	return paths->links.count * sizeof(uint32_t) +
	       paths->branches.count * sizeof(struct path_step) +
	       u64map__memory(&paths->branch_ids);
}

static uint32_t append(struct paths *paths, uint32_t link)
{
	if (paths->links.count == UINT32_MAX - 1)
		out_of_memory();
	vec_push(&paths->links, link);
	return paths->links.count - 1;
}

static uint64_t branch_key(uint32_t parent, uint32_t item)
{
	return (uint64_t)parent << 32 | item;
}

uint32_t paths__find(const struct paths *paths, uint32_t parent, uint32_t item)
{
	if (parent + 1 == paths->links.count)
		return 0;
	return paths->links.items[parent + 1] == item
		       ? parent + 1
		       : u64map__get(&paths->branch_ids, branch_key(parent, item));
}

uint32_t paths__add(struct paths *paths, uint32_t parent, uint32_t item)
{
	uint32_t id = paths__find(paths, parent, item);

	if (id || parent + 1 == paths->links.count)
		return id ?: append(paths, item);
	id = append(paths, PATH_BRANCH | paths->branches.count);
	vec_push(&paths->branches, (struct path_step){ parent, item });
	u64map__set(&paths->branch_ids, branch_key(parent, item), id);
	return id;
}

size_t path_cursor__move(struct path_cursor *cursor, const struct paths *paths, uint32_t id)
{
	size_t kept = cursor->ids.count;

	for (;; id = paths__step(paths, id).parent) {
		while (kept && cursor->ids.items[kept - 1] > id)
			kept--;
		if (!id || (kept && cursor->ids.items[kept - 1] == id))
			break;
		vec_push(&cursor->pending, id);
	}
	cursor->ids.count = kept;
	while (cursor->pending.count)
		vec_push(&cursor->ids, cursor->pending.items[--cursor->pending.count]);
	return kept;
}

void path_cursor__release(struct path_cursor *cursor)
{
	vec_free(&cursor->ids);
	vec_free(&cursor->pending);
}
