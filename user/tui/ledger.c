#include "tui/ledger.h"

_Static_assert(sizeof(struct runner) == 40 && sizeof(struct spot) == 16, "no padding");

void ledger__init(struct ledger *ledger)
{
	*ledger = (struct ledger){ .runners = INTERN_OF(struct runner),
				   .spots = INTERN_OF(struct spot) };
	stacktree__init(&ledger->tree);
}

void ledger__release(struct ledger *ledger)
{
	stacktree__release(&ledger->tree);
	intern__clear(&ledger->runners);
	intern__clear(&ledger->spots);
	vec_free(&ledger->amounts);
	vec_free(&ledger->recent);
}

void ledger__copy(struct ledger *copy, const struct ledger *ledger)
{
	*copy = (struct ledger){ .runners = intern_copy(&ledger->runners),
				 .spots = intern_copy(&ledger->spots) };
	stacktree__copy(&copy->tree, &ledger->tree);
	vec_reserve(&copy->amounts, ledger->amounts.count);
	vec_for_each(amount, &ledger->amounts)
		vec_push(&copy->amounts, *amount);
	vec_reserve(&copy->recent, ledger->recent.count);
	vec_for_each(sample, &ledger->recent)
		vec_push(&copy->recent, *sample);
}

size_t ledger__memory(const struct ledger *ledger)
{
	return stacktree__memory(&ledger->tree) + intern__memory(&ledger->runners) +
	       intern__memory(&ledger->spots) + ledger->amounts.count * sizeof(struct amount) +
	       ledger->recent.count * sizeof(struct recent_sample);
}

uint32_t ledger__add(struct ledger *ledger, const struct spot *spot, uint64_t period)
{
	uint32_t id = intern__add(&ledger->spots, spot);

	vec_extend(&ledger->amounts, (size_t)id + 1);
	amount__add(&ledger->amounts.items[id], (struct amount){ 1, period });
	return id;
}

struct move {
	const struct ledger *from;
	struct ledger to;
	uint32_t *calls; /* the new id by the old, or 0 */
	VEC(uint32_t) path;
};

static uint32_t move_text(struct move *move, uint32_t id)
{
	return stacktree__add_text(&move->to.tree, stacktree__text(&move->from->tree, id));
}

static uint32_t move_call(struct move *move, uint32_t id)
{
	const struct stacktree *from = &move->from->tree;

	for (; id && !move->calls[id]; id = stacktree__call(from, id).caller)
		vec_push(&move->path, id);
	while (move->path.count) {
		id = move->path.items[--move->path.count];
		struct call call = stacktree__call(from, id);
		struct named_function function = stacktree__function(from, call.routine);
		uint32_t routine = stacktree__add_function(
			&move->to.tree, &function, stacktree__routine(from, call.routine).kind);

		move->calls[id] =
			stacktree__add_call(&move->to.tree, move->calls[call.caller], routine);
	}
	return move->calls[id];
}

static void move_sample(struct move *move, struct recent_sample sample)
{
	struct spot spot = *ledger__spot(move->from, sample.spot);
	struct runner runner = *ledger__runner(move->from, spot.runner);
	uint32_t *texts[] = { &runner.comm, &runner.process, &runner.command, &runner.cgroup,
			      &spot.line };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = move_text(move, *texts[i]);
	spot.runner = intern__add(&move->to.runners, &runner);
	spot.call = move_call(move, spot.call);
	sample.spot = ledger__add(&move->to, &spot, sample.period);
	vec_push(&move->to.recent, sample);
}

size_t ledger__shrink(struct ledger *ledger, size_t bytes)
{
	AUTO(free) uint32_t *calls = xcalloc(ledger->tree.calls.count, sizeof(*calls));
	struct move move = { .from = ledger, .calls = calls };
	size_t left = ledger->recent.count;

	ledger__init(&move.to);
	while (left && ledger__memory(&move.to) < bytes)
		move_sample(&move, ledger->recent.items[--left]);
	/* They were moved latest first. */
	for (size_t i = 0; i < move.to.recent.count; i++)
		ledger->recent.items[i] = move.to.recent.items[i];
	for (size_t i = 0; i < move.to.recent.count; i++)
		move.to.recent.items[i] = ledger->recent.items[move.to.recent.count - 1 - i];
	vec_free(&move.path);
	ledger__release(ledger);
	*ledger = move.to;
	return left;
}
