#include "event/stack_fold.h"

/* Values are kept for the stacks asked for, and for one in 64 of their callers. */
static bool is_landmark(uint32_t stack)
{
	return stack * 2654435761U < UINT32_MAX / 64;
}

uint64_t stack_fold__value_from(struct stack_fold *fold, const struct catalog *catalog,
				uint32_t base, uint32_t stack)
{
	uint64_t prefix = (uint64_t)base << 32;

	if (!stack)
		return base;
	if (fold->generation != catalog__generation(catalog)) {
		fold->generation = catalog__generation(catalog);
		u64map__clear(&fold->known);
	}
	uint64_t value = u64map__get(&fold->known, prefix | stack);

	for (uint32_t id = stack; id && !value;) {
		vec_push(&fold->path, id);
		id = catalog__stack(catalog, id).callers;
		value = is_landmark(id) ? u64map__get(&fold->known, prefix | id) : 0;
	}
	value = value ?: base;
	while (fold->path.count) {
		uint32_t id = fold->path.items[--fold->path.count];

		value = fold->step(fold, value, id);
		if (id == stack || is_landmark(id))
			u64map__set(&fold->known, prefix | id, value);
	}
	return value;
}

void stack_fold__release(struct stack_fold *fold)
{
	u64map__clear(&fold->known);
	vec_free(&fold->path);
}
