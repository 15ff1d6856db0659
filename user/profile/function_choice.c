#include "profile/function_choice.h"

#include <errno.h>

#include "base/log.h"
#include "profile/sums.h"

#define MAX_LISTED 10

struct candidate {
	const char *text;
	struct function_choice choice;
	unsigned rank; /* the lower the better */
	uint64_t samples;
};

struct search {
	struct sums sums;
	const char *text;
	const struct profile *profile;
	VEC(struct candidate) found; /* by name, twice: real, then inlined */
};

static uint32_t consider(struct sums *sums, uint32_t labels, uint32_t stack)
{
	struct search *search = container_of(sums, struct search, sums);
	const struct names *names = &search->profile->names;
	uint32_t id = profile__leaf(search->profile, stack).function;
	struct function function = names__function(names, id);
	struct function_choice choice = { names__shown(names, id), function.name,
					  function.look & LOOK_INLINED };
	uint32_t at = 2 * choice.name + choice.inlined;

	vec_extend(&search->found, (size_t)at + 1);
	if (!search->found.items[at].text && look__is_code(function.look)) {
		const char *text = names__text(names, choice.name);
		const char *plain = names__text(names, choice.plain_name);
		bool is_exact = !strcmp(text, search->text) || !strcmp(plain, search->text);

		search->found.items[at] =
			(struct candidate){ text, choice, 2 * !is_exact + choice.inlined };
	}
	return at;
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

int choose_function(const char *text, const struct profile *profile, struct function_choice *choice)
{
	struct search search = { { consider, .ignores_labels = true, .with_totals = true },
				 text,
				 profile };

	sums__add_up(&search.sums, profile);
	for (size_t i = 0; i < search.found.count; i++)
		search.found.items[i].samples = search.sums.rows.items[i].total.samples;
	int err = pick(&search, choice);

	vec_free(&search.sums.rows);
	vec_free(&search.found);
	return err;
}
