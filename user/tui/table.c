#include "tui/table.h"

#include "base/hash.h"
#include "profile/sums.h"

struct builder {
	struct sums sums;
	struct table *table;
	const struct snapshot *snapshot;
	const struct query *query;
	struct profile *profile;
	uint64_t *text_keys; /* by text; 0 until it is needed */
	struct amount *amounts; /* by entry; zero outside the query */
	/* Of the section being built. */
	enum section section;
	struct u64map rows; /* by key, from 1 */
	uint32_t *function_rows; /* the same, by function */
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
		const char *text = profile__text(builder->profile, id);

		builder->text_keys[id] = hash_bytes(text, strlen(text)) ?: 1;
	}
	return builder->text_keys[id];
}

static uint64_t mix(uint64_t a, uint64_t b)
{
	return hash_u64(hash_u64(a) ^ b) ?: 1;
}

static uint64_t labels_key(struct builder *builder, enum view view, struct labels labels)
{
	const struct program *program = samples__program(&builder->snapshot->samples, labels.group);
	uint64_t process = mix(program->task, program->execs);

	if (view == VIEW_CGROUPS)
		return text_key(builder, labels.cgroup);
	if (view == VIEW_PROCESSES)
		return process;
	return mix(mix(process, (uint32_t)labels.tid), text_key(builder, labels.comm));
}

static uint64_t function_key(struct builder *builder, enum view view, uint32_t id)
{
	const struct names *names = &builder->profile->names;
	uint64_t object = text_key(builder, names__function(names, id).object);

	return view == VIEW_OBJECTS ? object
				    : mix(object, text_key(builder, names__shown(names, id)));
}

/* 0 for the empty stack. */
static uint32_t function_of(const struct builder *builder, uint32_t stack)
{
	return stack ? profile__leaf(builder->profile, stack).function : 0;
}

static bool is_in_scope(struct builder *builder, enum view view, uint32_t function)
{
	return builder->query->scope[view] == function_key(builder, view, function);
}

static void gather_amounts(struct builder *builder)
{
	const struct profile *profile = builder->profile;

	for (size_t i = 0; !builder->query->recent_only && i < profile->amounts.count; i++)
		builder->amounts[i] = profile->amounts.items[i];
	if (!builder->query->recent_only)
		return;
	vec_for_each(sample, &builder->snapshot->samples.recent)
		amount__add(&builder->amounts[sample->entry], (struct amount){ 1, sample->period });
}

static bool runs_in_scope(struct builder *builder, struct labels labels)
{
	const uint64_t *scope = builder->query->scope;

	for (enum view view = VIEW_PROCESSES; view <= VIEW_CGROUPS; view++)
		if (scope[view] && scope[view] != labels_key(builder, view, labels))
			return false;
	return true;
}

/* By stack: a bit for the object and for the function of the scope, if it lacks them. */
static uint8_t *find_lacks(struct builder *builder)
{
	const uint64_t *scope = builder->query->scope;
	const struct paths *stacks = &builder->profile->stacks;
	uint8_t *lacks = xcalloc(paths__count(stacks), 1);

	for (enum view view = VIEW_OBJECTS; view <= VIEW_FUNCTIONS; view++)
		lacks[0] |= !!scope[view] << view;
	for (size_t id = 1; lacks[0] && id < paths__count(stacks); id++) {
		lacks[id] = lacks[paths__step(stacks, id).parent];
		for (enum view view = VIEW_OBJECTS; view <= VIEW_FUNCTIONS; view++)
			if (lacks[id] >> view & 1 &&
			    is_in_scope(builder, view, function_of(builder, id)))
				lacks[id] &= ~(1U << view);
	}
	return lacks;
}

static void choose_samples(struct builder *builder)
{
	AUTO(free) uint8_t *lacks = find_lacks(builder);
	struct table *table = builder->table;

	gather_amounts(builder);
	for (size_t i = 0; i < builder->profile->entries.count; i++) {
		struct entry entry = profile__entry(builder->profile, i);
		struct labels labels = profile__labels(builder->profile, entry.labels);
		struct amount amount = builder->amounts[i];

		builder->amounts[i] = (struct amount){ 0 };
		if (!amount.samples || labels.counter != builder->query->counter)
			continue;
		amount__add(&table->all, amount);
		if (!runs_in_scope(builder, labels))
			continue;
		table->whole += amount.period;
		if (!lacks[entry.stack])
			builder->amounts[i] = amount;
	}
}

static struct item *item_for(struct builder *builder, uint64_t key)
{
	struct table *table = builder->table;
	uint64_t row = u64map__get(&builder->rows, key);

	if (!row) {
		vec_push(table, (struct item){ builder->section, key, .name = "", .detail = "" });
		row = table->count;
		u64map__set(&builder->rows, key, row);
	}
	return &table->items[row - 1];
}

static void add_own_amount(struct item *item, struct amount amount)
{
	amount__add(&item->self, amount);
	amount__add(&item->total, amount);
}

/* A process that was renamed is listed once, under the newest of its names. */
static void list_threads(struct builder *builder, enum view view)
{
	const struct profile *profile = builder->profile;
	AUTO(free) struct amount *sums = xcalloc(profile->labels.count + 1, sizeof(*sums));

	for (size_t i = 0; i < profile->entries.count; i++)
		amount__add(&sums[profile__entry(profile, i).labels], builder->amounts[i]);
	for (size_t i = 0; i < profile->labels.count; i++) {
		struct labels labels = profile__labels(profile, i);
		const struct program *program =
			samples__program(&builder->snapshot->samples, labels.group);
		struct thread_state state = builder->snapshot->states[i];
		const uint32_t names[] = { program->name, labels.comm, labels.cgroup };
		const uint32_t details[] = { program->command, program->name, 0 };

		if (!sums[i].samples)
			continue;
		struct item *item = item_for(builder, labels_key(builder, view, labels));

		add_own_amount(item, sums[i]);
		item->name = profile__text(profile, names[view]);
		item->detail = profile__text(profile, details[view]);
		if (view == VIEW_CGROUPS)
			continue;
		item->pid = labels.pid;
		item->tid = view == VIEW_THREADS ? labels.tid : labels.pid;
		item->state = view == VIEW_THREADS ? state.thread : state.process;
	}
}

/* The function under whose name the stack's innermost call is listed in the section, or 0. */
static uint32_t listed_function(struct builder *builder, enum section section, uint32_t stack)
{
	const struct query *query = builder->query;
	uint32_t function = function_of(builder, stack);

	if (section != SECTION_MAIN) {
		uint32_t caller =
			function_of(builder, paths__step(&builder->profile->stacks, stack).parent);

		if (section == SECTION_CALLERS)
			return is_in_scope(builder, VIEW_FUNCTIONS, function) ? caller : 0;
		return is_in_scope(builder, VIEW_FUNCTIONS, caller) ? function : 0;
	}
	if (query->view == VIEW_CALLS)
		return is_in_scope(builder, VIEW_FUNCTIONS, function) ? function : 0;
	if (query->view == VIEW_FUNCTIONS && query->scope[VIEW_OBJECTS] &&
	    !is_in_scope(builder, VIEW_OBJECTS, function))
		return 0;
	return look__is_code(names__function(&builder->profile->names, function).look) ? function
										       : 0;
}

static uint32_t row_of(struct sums *sums, uint32_t labels, uint32_t stack)
{
	struct builder *builder = container_of(sums, struct builder, sums);
	const struct names *names = &builder->profile->names;
	uint32_t id = listed_function(builder, builder->section, stack);
	bool is_object = builder->query->view == VIEW_OBJECTS;

	if (!id || builder->function_rows[id])
		return builder->function_rows[id];
	struct function function = names__function(names, id);
	struct item *item = item_for(
		builder, function_key(builder, is_object ? VIEW_OBJECTS : VIEW_FUNCTIONS, id));

	item->name = names__text(names, is_object ? function.object : names__shown(names, id));
	item->detail = names__text(names, is_object ? 0 : function.object);
	item->in_kernel = (function.look & LOOK_KIND_MASK) == LOOK_KERNEL;
	return builder->function_rows[id] = item - builder->table->items + 1;
}

static void start_section(struct builder *builder, enum section section)
{
	builder->section = section;
	u64map__clear(&builder->rows);
}

static void list_code(struct builder *builder, enum section section)
{
	AUTO(free) uint32_t *rows = xcalloc(builder->profile->names.functions.count, sizeof(*rows));
	struct table *table = builder->table;
	size_t first = table->count;

	start_section(builder, section);
	builder->function_rows = rows;
	builder->sums = (struct sums){ row_of, .ignores_labels = true, .with_totals = true,
				       .amounts = builder->amounts };
	sums__add_up(&builder->sums, builder->profile);
	for (size_t i = first; i < table->count; i++) {
		table->items[i].self = builder->sums.rows.items[i + 1].self;
		table->items[i].total = builder->sums.rows.items[i + 1].total;
	}
	vec_free(&builder->sums.rows);
}

static void list_lines(struct builder *builder)
{
	struct profile *profile = builder->profile;

	start_section(builder, SECTION_LINES);
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t stack = profile__entry(profile, i).stack;
		struct named_frame frame = profile__leaf(profile, stack);

		if (!frame.line || !builder->amounts[i].samples ||
		    !listed_function(builder, SECTION_MAIN, stack))
			continue;
		struct item *item =
			item_for(builder, mix(text_key(builder, frame.file), frame.line));

		if (!*item->name) {
			AUTO(free)
			char *text =
				xasprintf("%s:%u", profile__text(profile, frame.file), frame.line);

			item->name = profile__text(profile, names__add_text(&profile->names, text));
		}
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

static void search_and_sort(struct table *table, const struct query *query)
{
	bool by_total = query->by_total || query->view == VIEW_CALLS;
	size_t kept = 0;

	vec_for_each(item, table)
		if (matches(item, query))
			table->items[kept++] = *item;
	table->count = kept;
	if (kept > 1)
		qsort_r(table->items, kept, sizeof(*table->items), compare_items, &by_total);
}

static struct builder builder__start(struct table *table, const struct snapshot *snapshot,
				     const struct query *query)
{
	struct profile *profile = snapshot->samples.profile;

	return (struct builder){ .table = table,
				 snapshot,
				 query,
				 profile,
				 xcalloc(profile->names.texts.texts.count, sizeof(uint64_t)),
				 xcalloc(profile->entries.count + 1, sizeof(struct amount)) };
}

static void builder__release_auto(struct builder *builder)
{
	free(builder->text_keys);
	free(builder->amounts);
	u64map__clear(&builder->rows);
}

struct annotation *table__annotate(struct table *table, const struct snapshot *snapshot,
				   const struct query *query)
{
	AUTO(builder__release) struct builder builder = builder__start(table, snapshot, query);
	const struct names *names = &builder.profile->names;

	vec_free(table);
	choose_samples(&builder);
	for (uint32_t id = 1; id < names->functions.count; id++) {
		if (!is_in_scope(&builder, VIEW_FUNCTIONS, id))
			continue;
		struct annotation_query wanted = {
			names__text(names, names__shown(names, id)),
			names__text(names, names__function(names, id).object),
			query->counter,
			builder.amounts,
		};

		return annotation__count(builder.profile, &wanted);
	}
	return NULL;
}

uint64_t table__function_key(const struct snapshot *snapshot, const char *name, const char *object)
{
	AUTO(builder__release) struct builder builder = builder__start(NULL, snapshot, NULL);
	const struct names *names = &builder.profile->names;
	uint32_t found = 0;

	for (uint32_t id = 1; id < names->functions.count; id++) {
		struct function function = names__function(names, id);

		/* A label means that the name alone does not tell which it is. */
		if (!(function.look & LOOK_INLINED) &&
		    !strcmp(names__text(names, names__shown(names, id)), name) &&
		    (!found || !strcmp(names__text(names, function.object), object)))
			found = id;
	}
	return found ? function_key(&builder, VIEW_FUNCTIONS, found) : 0;
}

void table__build(struct table *table, const struct snapshot *snapshot, const struct query *query)
{
	AUTO(builder__release) struct builder builder = builder__start(table, snapshot, query);

	vec_free(table);
	choose_samples(&builder);
	if (query->view <= VIEW_CGROUPS)
		list_threads(&builder, query->view);
	else
		list_code(&builder, SECTION_MAIN);
	if (query->view == VIEW_CALLS) {
		list_code(&builder, SECTION_CALLERS);
		list_code(&builder, SECTION_CALLEES);
		list_lines(&builder);
	}
	search_and_sort(table, query);
}
