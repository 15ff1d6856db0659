/* Visits the entries in turn, and leaves and enters only the frames in which two of them differ. */
#include "profile/sums.h"

/* A frame of the stack at hand. */
struct level {
	uint32_t row;
	bool is_outermost; /* of its row */
	struct amount below; /* since it was entered */
};

struct walk {
	struct sums *sums;
	struct path_cursor path;
	VEC(struct level) levels;
	VEC(bool) is_entered; /* by row */
};

static uint32_t find_row(struct sums *sums, uint32_t labels, uint32_t stack)
{
	uint32_t row = sums->row_of(sums, labels, stack);

	vec_extend(&sums->rows, (size_t)row + 1);
	return row;
}

static void leave_to(struct walk *walk, size_t depth)
{
	while (walk->levels.count > depth) {
		const struct level *level = &walk->levels.items[--walk->levels.count];

		if (walk->levels.count)
			amount__add(&walk->levels.items[walk->levels.count - 1].below,
				    level->below);
		if (!level->is_outermost)
			continue;
		amount__add(&walk->sums->rows.items[level->row].total, level->below);
		walk->is_entered.items[level->row] = false;
	}
}

static struct level *enter(struct walk *walk, const struct paths *stacks, struct entry entry)
{
	leave_to(walk, path_cursor__move(&walk->path, stacks, entry.stack));
	while (walk->levels.count < walk->path.ids.count) {
		uint32_t row = find_row(walk->sums, entry.labels,
					walk->path.ids.items[walk->levels.count]);

		vec_extend(&walk->is_entered, (size_t)row + 1);
		vec_push(&walk->levels, (struct level){ row, !walk->is_entered.items[row] });
		walk->is_entered.items[row] = true;
	}
	return &walk->levels.items[walk->levels.count - 1];
}

void sums__add_up(struct sums *sums, const struct profile *profile)
{
	const struct amount *amounts = sums->amounts ?: profile->amounts.items;
	struct walk walk = { sums };

	for (uint32_t id = 0, labels = 0; id < profile->entries.count; id++) {
		struct entry entry = profile__entry(profile, id);
		uint32_t row;

		if (!amounts[id].samples)
			continue;
		if (entry.labels != labels && !sums->ignores_labels)
			leave_to(&walk, 0);
		labels = entry.labels;
		if (sums->with_totals) {
			struct level *leaf = enter(&walk, &profile->stacks, entry);

			amount__add(&leaf->below, amounts[id]);
			row = leaf->row;
		} else {
			row = find_row(sums, labels, entry.stack);
		}
		amount__add(&sums->rows.items[row].self, amounts[id]);
	}
	leave_to(&walk, 0);
	path_cursor__release(&walk.path);
	vec_free(&walk.levels);
	vec_free(&walk.is_entered);
}
