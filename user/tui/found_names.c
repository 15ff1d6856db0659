#include "tui/found_names.h"

#include "base/pool.h"
#include "base/thread.h"
#include "debuginfo/debug_object.h"

#define MAX_QUESTIONS 200000

struct question {
	uint64_t offset;
	struct build_id build_id;
	uint8_t unused[7];
};

struct answer {
	char *symbol; /* NULL until one is found */
	uint64_t start;
};

struct found_names {
	struct pool *pool; /* never tended, so it has one thread */
	struct intern questions;
	pthread_mutex_t lock;
	VEC(struct answer) answers; /* by question */
	bool has_more;
	/* That thread's. */
	struct catalog *catalog;
	struct debug_context context;
	VEC(struct debug_object *) objects; /* by dso */
};

struct lookup {
	struct job job;
	struct found_names *found;
	uint32_t question;
	struct dso dso;
	struct frame frame;
	char *path;
};

static void find_name(struct lookup *lookup)
{
	struct found_names *found = lookup->found;
	struct image_symbol symbol;

	lookup->dso.name = lookup->dso.path = catalog__add_string(found->catalog, lookup->path);
	uint32_t dso = lookup->frame.dso = catalog__add_dso(found->catalog, &lookup->dso);

	vec_extend(&found->objects, (size_t)dso + 1);
	if (!found->objects.items[dso])
		found->objects.items[dso] = debug_object__new(&found->context, dso);
	if (!debug_object__name(found->objects.items[dso], &lookup->frame, &symbol))
		return;
	struct answer answer = { image_symbol__full_name(&symbol), symbol.start_off };
	LOCKED(&found->lock);

	found->answers.items[lookup->question] = answer;
	found->has_more = true;
}

static void run(struct job *job, bool cancelled)
{
	struct lookup *lookup = container_of(job, struct lookup, job);

	if (!cancelled)
		find_name(lookup);
	free(lookup->path);
	free(lookup);
}

static void apply(struct found_names *found, struct names *names, uint32_t id)
{
	struct function function = names__function(names, id);
	struct dso dso = names__dso(names, function.dso);
	uint32_t question =
		intern__add(&found->questions, &(struct question){ function.start, dso.build_id });

	if (question < found->answers.count) {
		struct answer answer = found->answers.items[question];

		if (answer.symbol)
			names__set_symbol(names, id, answer.symbol, answer.start);
		return;
	}
	vec_push(&found->answers, (struct answer){ 0 });
	struct lookup lookup = { { run },
				 found,
				 question,
				 dso,
				 { .offset = function.start, .miss = function.miss },
				 xstrdup(names__text(names, dso.path)) };

	pool__submit(found->pool, xmemdup(&lookup, sizeof(lookup)));
}

void found_names__apply(struct found_names *found, struct names *names)
{
	LOCKED(&found->lock);

	found->has_more = false;
	/* Memory is bounded by asking again. An answer on its way would land on another question.
	 */
	if (found->answers.count > MAX_QUESTIONS && pool__is_settled(found->pool, UINT64_MAX)) {
		vec_for_each(answer, &found->answers)
			free(answer->symbol);
		vec_free(&found->answers);
		intern__clear(&found->questions);
	}
	for (uint32_t id = 0; id < names->functions.count; id++)
		if (names__function(names, id).miss && found->answers.count <= 2 * MAX_QUESTIONS)
			apply(found, names, id);
}

bool found_names__may_have_more(struct found_names *found)
{
	LOCKED(&found->lock);

	return found->has_more;
}

struct found_names *found_names__new(void)
{
	static const struct search_options everywhere;
	struct found_names *found = xcalloc(1, sizeof(*found));

	found->pool = pool__new();
	found->questions = INTERN_OF(struct question);
	found->catalog = catalog__new();
	found->context = (struct debug_context){ finder__new(&everywhere), found->catalog };
	return found;
}

void found_names__free(struct found_names *found)
{
	if (!found || !pool__free(found->pool))
		return;
	vec_for_each(answer, &found->answers)
		free(answer->symbol);
	vec_free(&found->answers);
	vec_for_each(object, &found->objects)
		debug_object__free(*object);
	vec_free(&found->objects);
	intern__clear(&found->questions);
	finder__free(found->context.finder);
	catalog__free(found->catalog);
	free(found);
}
