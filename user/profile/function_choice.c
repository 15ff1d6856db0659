#include "profile/function_choice.h"

#include <errno.h>

#include "base/log.h"
#include "base/vec.h"

#define MAX_LISTED 10

struct candidate {
	const char *text;
	struct function_choice choice;
	unsigned rank; /* the lower the better */
	uint64_t samples;
};

struct search {
	const char *text;
	const struct catalog *catalog;
	struct names *names;
	VEC(struct candidate) found; /* by name, twice: real, then inlined */
};

static void consider(struct search *search, uint32_t frame_id, uint64_t samples)
{
	struct frame frame = catalog__frame(search->catalog, frame_id);
	struct function_choice choice = { names__of_frame(search->names, frame_id),
					  names__plain(search->names, frame_id),
					  frame__is_inlined(search->catalog, &frame) };
	size_t at = 2 * (size_t)choice.name + choice.inlined;

	vec_reserve(&search->found, at + 1);
	vec_extend(&search->found, at + 1);
	struct candidate *candidate = &search->found.items[at];

	if (!candidate->text) {
		const char *text = names__text(search->names, choice.name);
		const char *plain = names__text(search->names, choice.plain_name);
		bool is_exact = !strcmp(text, search->text) || !strcmp(plain, search->text);

		*candidate = (struct candidate){ text, choice, 2 * !is_exact + choice.inlined };
	}
	candidate->samples += samples;
}

/* A stack's callers have a lower id than it has. */
static void find_all(struct search *search, const struct profile *profile)
{
	size_t count = catalog__counts(search->catalog).stacks;
	AUTO(free) uint64_t *samples = xcalloc(count, sizeof(*samples));

	for (size_t i = 0; i < profile__entry_count(profile); i++) {
		struct profile_entry entry = profile__entry(profile, i);

		samples[entry.user_stack] += entry.samples;
		samples[entry.kernel_stack] += entry.samples;
	}
	for (size_t id = count; id-- > 1;) {
		struct stack stack = catalog__stack(search->catalog, id);

		samples[stack.callers] += samples[id];
		if (samples[id])
			consider(search, stack.frame, samples[id]);
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_u64(a->rank, b->rank) ?: compare_u64(b->samples, a->samples) ?: strcmp(a->text, b->text);
}

static int pick(struct search *search, struct function_choice *choice)
{
	struct candidate *found = search->found.items;
	size_t count = 0, equals = 0;

	vec_for_each(candidate, &search->found)
		if (candidate->text && strstr(candidate->text, search->text))
			found[count++] = *candidate;
	search->found.count = count;
	vec_sort(&search->found, compare_candidates);
	while (equals < count && found[equals].rank == found[0].rank)
		equals++;
	if (!equals)
		return log_fail(
			-ENOENT,
			"no sample is in a function named `%s`; `truestack report --children` lists the functions",
			search->text);
	*choice = found[0].choice;
	if (equals == 1)
		return 0;
	log_error("%zu functions have `%s` in their names; give more of one:", equals,
		  search->text);
	for (size_t i = 0; i < min_u64(equals, MAX_LISTED); i++)
		log_info("  %s", found[i].text);
	return -EINVAL;
}

int choose_function(const char *text, const struct profile *profile, const struct catalog *catalog,
		    struct names *names, struct function_choice *choice)
{
	struct search search = { text, catalog, names };

	find_all(&search, profile);
	int err = pick(&search, choice);

	vec_free(&search.found);
	return err;
}
