#include "tui/listing.h"

#include "base/hash.h"
#include "base/u64map.h"

struct builder {
	struct listing *listing;
	const struct snapshot *snapshot;
	const struct query *query;
	const struct ledger *ledger;
	const struct stacktree *tree;
	uint64_t *text_keys; /* by text; 0 until it is needed */
	struct amount *amounts; /* by spot; zero outside the query */
	struct amount *self, *subtree; /* by call */
	struct u64map rows; /* of the section being built, by key, from 1 */
};

const char *view__name(enum view view)
{
	static const char *const names[TAB_COUNT] = { "Processes", "Threads", "Cgroups", "Objects",
						      "Functions" };

	return names[view];
}

static uint64_t text_key(struct builder *builder, uint32_t id)
{
	if (!builder->text_keys[id]) {
		const char *text = stacktree__text(builder->tree, id);

		builder->text_keys[id] = hash_bytes(text, strlen(text)) ?: 1;
	}
	return builder->text_keys[id];
}

static uint64_t mix(uint64_t a, uint64_t b)
{
	return hash_u64(hash_u64(a) ^ b) ?: 1;
}

static uint64_t runner_key(struct builder *builder, enum view view, const struct runner *runner)
{
	uint64_t process = mix(runner->birth, runner->execs);

	if (view == VIEW_CGROUPS)
		return text_key(builder, runner->cgroup);
	if (view == VIEW_PROCESSES)
		return process;
	return mix(mix(process, (uint32_t)runner->tid), text_key(builder, runner->comm));
}

static uint64_t routine_key(struct builder *builder, enum view view, uint32_t id)
{
	struct routine routine = stacktree__routine(builder->tree, id);
	uint64_t object = text_key(builder, routine.object);

	return view == VIEW_OBJECTS ? object : mix(object, text_key(builder, routine.name));
}

static void gather_amounts(struct builder *builder)
{
	const struct ledger *ledger = builder->ledger;

	for (size_t i = 0; !builder->query->recent_only && i < ledger->amounts.count; i++)
		builder->amounts[i] = ledger->amounts.items[i];
	for (size_t i = 0; builder->query->recent_only && i < ledger->recent.count; i++) {
		const struct recent_sample *sample = &ledger->recent.items[i];

		amount__add(&builder->amounts[sample->spot], (struct amount){ 1, sample->period });
	}
}

static bool runs_in_scope(struct builder *builder, uint32_t runner)
{
	const uint64_t *scope = builder->query->scope;

	for (enum view view = VIEW_PROCESSES; view <= VIEW_CGROUPS; view++)
		if (scope[view] &&
		    scope[view] !=
			    runner_key(builder, view, ledger__runner(builder->ledger, runner)))
			return false;
	return true;
}

/* By call: a bit for the object and for the function of the scope, if its stack lacks them. */
static uint8_t *find_lacks(struct builder *builder)
{
	const uint64_t *scope = builder->query->scope;
	uint8_t *lacks = xcalloc(builder->tree->calls.count, 1);

	lacks[0] = !!scope[VIEW_OBJECTS] << VIEW_OBJECTS | !!scope[VIEW_FUNCTIONS]
								   << VIEW_FUNCTIONS;
	for (size_t id = 1; lacks[0] && id < builder->tree->calls.count; id++) {
		struct call call = stacktree__call(builder->tree, id);

		lacks[id] = lacks[call.caller];
		for (enum view view = VIEW_OBJECTS; view <= VIEW_FUNCTIONS; view++)
			if (lacks[id] >> view & 1 &&
			    scope[view] == routine_key(builder, view, call.routine))
				lacks[id] &= ~(1 << view);
	}
	return lacks;
}

static void choose_samples(struct builder *builder)
{
	AUTO(free) uint8_t *lacks = find_lacks(builder);
	struct listing *listing = builder->listing;

	gather_amounts(builder);
	for (size_t i = 0; i < builder->ledger->spots.count; i++) {
		const struct spot *spot = ledger__spot(builder->ledger, i);
		struct amount amount = builder->amounts[i];

		builder->amounts[i] = (struct amount){ 0 };
		if (!amount.samples || spot->counter != builder->query->counter)
			continue;
		amount__add(&listing->all, amount);
		if (!runs_in_scope(builder, spot->runner))
			continue;
		listing->whole += amount.period;
		if (lacks[spot->call])
			continue;
		builder->amounts[i] = amount;
		amount__add(&builder->self[spot->call], amount);
	}
	for (size_t id = builder->tree->calls.count - 1; id; id--) {
		amount__add(&builder->subtree[id], builder->self[id]);
		amount__add(&builder->subtree[stacktree__call(builder->tree, id).caller],
			    builder->subtree[id]);
	}
}

static struct item *item_for(struct builder *builder, enum section section, uint64_t key)
{
	struct listing *listing = builder->listing;
	uint64_t row = u64map__get(&builder->rows, key);

	if (!row) {
		vec_push(listing,
			 (struct item){ .section = section, .key = key, .name = "", .detail = "" });
		row = listing->count;
		u64map__set(&builder->rows, key, row);
	}
	return &listing->items[row - 1];
}

static void add_own_amount(struct item *item, struct amount amount)
{
	amount__add(&item->self, amount);
	amount__add(&item->total, amount);
}

/* A process that was renamed is listed once, under the newest of its names. */
static void list_runners(struct builder *builder, enum view view)
{
	const struct ledger *ledger = builder->ledger;
	AUTO(free) struct amount *sums = xcalloc(ledger->runners.count + 1, sizeof(*sums));

	for (size_t i = 0; i < ledger->spots.count; i++)
		amount__add(&sums[ledger__spot(ledger, i)->runner], builder->amounts[i]);
	for (size_t i = 0; i < ledger->runners.count; i++) {
		const struct runner *runner = ledger__runner(ledger, i);
		struct runner_state state = builder->snapshot->states[i];
		const uint32_t names[] = { runner->process, runner->comm, runner->cgroup };
		const uint32_t details[] = { runner->command, runner->process, 0 };

		if (!sums[i].samples)
			continue;
		struct item *item =
			item_for(builder, SECTION_MAIN, runner_key(builder, view, runner));

		add_own_amount(item, sums[i]);
		item->name = stacktree__text(builder->tree, names[view]);
		item->detail = stacktree__text(builder->tree, details[view]);
		if (view == VIEW_CGROUPS)
			continue;
		item->pid = runner->pid;
		item->tid = view == VIEW_THREADS ? runner->tid : runner->pid;
		item->state = view == VIEW_THREADS ? state.thread : state.process;
	}
}

static bool is_in_scope(struct builder *builder, enum view view, uint32_t routine)
{
	return builder->query->scope[view] == routine_key(builder, view, routine);
}

/* The routine under whose name this call is listed in the section, or 0. */
static uint32_t listed_routine(struct builder *builder, enum section section, uint32_t id)
{
	const struct query *query = builder->query;
	struct call call = stacktree__call(builder->tree, id);
	uint32_t caller = stacktree__call(builder->tree, call.caller).routine;

	if (section == SECTION_CALLERS)
		return is_in_scope(builder, VIEW_FUNCTIONS, call.routine) ? caller : 0;
	if (section == SECTION_CALLEES)
		return is_in_scope(builder, VIEW_FUNCTIONS, caller) ? call.routine : 0;
	if (query->view == VIEW_CALLS)
		return is_in_scope(builder, VIEW_FUNCTIONS, call.routine) ? call.routine : 0;
	if (query->view == VIEW_FUNCTIONS && query->scope[VIEW_OBJECTS] &&
	    !is_in_scope(builder, VIEW_OBJECTS, call.routine))
		return 0;
	return stacktree__routine(builder->tree, call.routine).kind == ROUTINE_MARK ? 0
										    : call.routine;
}

static void list_code(struct builder *builder, enum section section, enum view view)
{
	const struct stacktree *tree = builder->tree;
	AUTO(free) uint32_t *rows = xcalloc(tree->calls.count, sizeof(*rows));
	struct listing *listing = builder->listing;

	u64map__clear(&builder->rows);
	for (size_t id = 1; id < tree->calls.count; id++) {
		uint32_t listed =
			builder->subtree[id].samples ? listed_routine(builder, section, id) : 0;

		if (!listed)
			continue;
		struct routine routine = stacktree__routine(tree, listed);
		struct item *item = item_for(builder, section, routine_key(builder, view, listed));

		item->name =
			stacktree__text(tree, view == VIEW_OBJECTS ? routine.object : routine.name);
		item->detail = stacktree__text(tree, view == VIEW_OBJECTS ? 0 : routine.object);
		item->kind = routine.kind;
		amount__add(&item->self, builder->self[id]);
		rows[id] = item - listing->items + 1;
	}
	stacktree__keep_outermost(tree, rows, listing->count);
	for (size_t id = 1; id < tree->calls.count; id++)
		if (rows[id])
			amount__add(&listing->items[rows[id] - 1].total, builder->subtree[id]);
}

static void list_lines(struct builder *builder)
{
	u64map__clear(&builder->rows);
	for (size_t i = 0; i < builder->ledger->spots.count; i++) {
		const struct spot *spot = ledger__spot(builder->ledger, i);

		if (!spot->line || !builder->amounts[i].samples ||
		    !listed_routine(builder, SECTION_MAIN, spot->call))
			continue;
		struct item *item = item_for(builder, SECTION_LINES, text_key(builder, spot->line));

		item->name = stacktree__text(builder->tree, spot->line);
		add_own_amount(item, builder->amounts[i]);
	}
}

static bool matches(const struct item *item, const struct query *query)
{
	char numbers[32] = "";

	if (query->view <= VIEW_THREADS)
		snprintf(numbers, sizeof(numbers), "%d %d", item->pid, item->tid);
	return (query->view == VIEW_CALLS && item->section == SECTION_MAIN) ||
	       strcasestr(item->name, query->search) || strcasestr(item->detail, query->search) ||
	       strstr(numbers, query->search);
}

static int compare_items(const void *left, const void *right, void *context)
{
	const struct item *a = left, *b = right;
	int self = compare_u64(b->self.period, a->self.period);
	int total = compare_u64(b->total.period, a->total.period);
	int weight = *(const bool *)context ? total ?: self : self ?: total;

	return compare_u64(a->section, b->section) ?: weight ?: strcmp(a->name, b->name)
		       ?: strcmp(a->detail, b->detail) ?: compare_u64(a->tid, b->tid);
}

static void search_and_sort(struct listing *listing, const struct query *query)
{
	bool by_total = query->by_total || query->view == VIEW_CALLS;
	size_t kept = 0;

	vec_for_each(item, listing)
		if (matches(item, query))
			listing->items[kept++] = *item;
	listing->count = kept;
	if (kept > 1)
		qsort_r(listing->items, kept, sizeof(*listing->items), compare_items, &by_total);
}

void listing__build(struct listing *listing, const struct snapshot *snapshot,
		    const struct query *query)
{
	const struct ledger *ledger = &snapshot->ledger;
	const struct stacktree *tree = &ledger->tree;
	AUTO(free) uint64_t *text_keys = xcalloc(tree->texts.texts.count, sizeof(*text_keys));
	AUTO(free) struct amount *amounts = xcalloc(ledger->spots.count + 1, sizeof(*amounts));
	AUTO(free) struct amount *self = xcalloc(tree->calls.count, sizeof(*self));
	AUTO(free) struct amount *subtree = xcalloc(tree->calls.count, sizeof(*subtree));
	struct builder builder = { listing,   snapshot, query, ledger, tree,
				   text_keys, amounts,	self,  subtree };

	vec_free(listing);
	choose_samples(&builder);
	if (query->view <= VIEW_CGROUPS)
		list_runners(&builder, query->view);
	else
		list_code(&builder, SECTION_MAIN, query->view);
	if (query->view == VIEW_CALLS) {
		list_code(&builder, SECTION_CALLERS, VIEW_FUNCTIONS);
		list_code(&builder, SECTION_CALLEES, VIEW_FUNCTIONS);
		list_lines(&builder);
	}
	u64map__clear(&builder.rows);
	search_and_sort(listing, query);
}
