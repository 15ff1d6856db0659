#include "profile/wait_table.h"

#include "profile/wait_kinds.h"

/* So many functions tell rows apart. Up to the second number are shown, where a row's stacks agree.
 */
#define KEY_CODE_DEPTH 3
#define WAIT_CODE_DEPTH 5
#define IDLE_SHARE 0.98

/*
 * A sample's group is its kind, and above that its waker's entry plus one. The waker's sample comes
 * first, and names the thread that it wakes.
 */
struct wait_table {
	struct sink waker_sink;
	const struct catalog *catalog;
	struct profile *waits, *wakers;
	struct stack_fold kinds; /* each plus one */
	struct u64map last_wakers; /* by the woken thread: such a group */
	struct {
		int32_t tid;
		uint64_t time_ns;
		uint32_t waker;
	} latest; /* wait, which may come again as wall time */
	uint64_t first_ns, last_ns; /* of all samples */
	VEC(uint64_t) longest_ns; /* by entry */
	struct intern row_keys;
	struct wait_rows rows;
};

static uint64_t add_kind(struct stack_fold *fold, uint64_t callers, uint32_t stack)
{
	const struct catalog *catalog = container_of(fold, struct wait_table, kinds)->catalog;
	struct frame frame = catalog__frame(catalog, catalog__stack(catalog, stack).frame);
	const char *name = catalog__string(catalog, catalog__symbol(catalog, frame.symbol).name);

	return 1 + wait_kind__join(callers ? callers - 1 : 0, wait_kind__of_function(name));
}

static uint32_t kind_of(struct wait_table *table, const struct sample_event *sample)
{
	return (stack_fold__value(&table->kinds, table->catalog, sample->kernel_stack) ?: 1) - 1;
}

static enum counter_role role_of(const struct wait_table *table, const struct event *event)
{
	return event->type == EVENT_SAMPLE
		       ? table->waits->totals[event->sample.counter].counter.role
		       : COUNTER_OTHER;
}

static int add_waker(struct sink *sink, const struct event *event)
{
	struct wait_table *table = container_of(sink, struct wait_table, waker_sink);

	if (event->type == EVENT_SAMPLE) {
		uint64_t start_ns =
			event->time_ns - min_u64(event->sample.length_ns, event->time_ns);

		table->first_ns = min_u64(table->first_ns, start_ns);
		table->last_ns = max_u64(table->last_ns, event->time_ns);
	}
	if (role_of(table, event) != COUNTER_WAKER)
		return 0;
	uint32_t kind = kind_of(table, &event->sample);

	u64map__set(&table->last_wakers, (uint32_t)event->sample.woken,
		    (profile__add(table->wakers, event, kind) + 1ULL) * WAIT_KINDS + kind);
	return 0;
}

bool wait_table__explains(const struct counter *counter)
{
	return counter->weighing == WEIGH_SPANS
		       ? counter->role != COUNTER_WAKER
		       : counter->weighing == WEIGH_COUNTS && counter->json_key;
}

static uint32_t take_waker(struct wait_table *table, const struct event *event)
{
	if (role_of(table, event) == COUNTER_WALL && table->latest.tid == event->tid &&
	    table->latest.time_ns == event->time_ns)
		return table->latest.waker;
	table->latest.tid = event->tid;
	table->latest.time_ns = event->time_ns;
	table->latest.waker = u64map__get(&table->last_wakers, (uint32_t)event->tid);
	u64map__remove(&table->last_wakers, (uint32_t)event->tid);
	return table->latest.waker;
}

static uint32_t group_of(struct wait_table *table, const struct event *event)
{
	enum counter_role role = role_of(table, event);

	if (role == COUNTER_OTHER)
		return WAIT_KIND_OTHER;
	if (role == COUNTER_WALL && !event->sample.length_ns)
		return WAIT_KIND_RUNNING;
	uint32_t waker = take_waker(table, event);

	return waker - waker % WAIT_KINDS +
	       wait_kind__refine(kind_of(table, &event->sample), waker % WAIT_KINDS);
}

void wait_table__add(struct wait_table *table, const struct event *event)
{
	if (event->type != EVENT_SAMPLE ||
	    !wait_table__explains(&table->waits->totals[event->sample.counter].counter))
		return;
	uint32_t entry = profile__add(table->waits, event, group_of(table, event));

	vec_extend(&table->longest_ns, (size_t)entry + 1);
	table->longest_ns.items[entry] =
		max_u64(table->longest_ns.items[entry], event->sample.length_ns);
}

static bool is_system_library(const char *object)
{
	static const char *const starts[] = { "libc.so",   "libc-", "libpthread",
					      "libstdc++", "ld-",   "[vdso]" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(object, starts[i], strlen(starts[i])))
			return true;
	return false;
}

/* The first of these that a stack has any frames for. */
enum code_choice {
	NAMED_OWN_CODE,
	OWN_CODE,
	ANY_CODE,
};

static void find_code(const struct profile *profile, uint32_t stack, size_t depth,
		      struct wait_row *row)
{
	size_t count = 0;

	for (enum code_choice choice = NAMED_OWN_CODE; !count && choice <= ANY_CODE; choice++) {
		for (uint32_t id = stack; id && count < depth;
		     id = paths__step(&profile->stacks, id).parent) {
			uint32_t holder = profile__leaf(profile, id).function;
			struct function function = names__function(&profile->names, holder);
			bool is_own = (function.look & LOOK_KIND_MASK) != LOOK_KERNEL &&
				      !is_system_library(profile__text(profile, function.object));

			if (look__is_code(function.look) && !(function.look & LOOK_INLINED) &&
			    (choice == ANY_CODE ||
			     (is_own && (choice == OWN_CODE || !(function.look & LOOK_UNNAMED)))))
				row->code[count++] = profile__text(
					profile, names__shown(&profile->names, holder));
		}
	}
}

/* `shown` is the entry that names the row, in `profile`; `counted` is the one among the waits. */
static void add_to_row(struct wait_table *table, const struct profile *profile, uint32_t shown,
		       uint32_t counted, size_t depth)
{
	struct entry entry = profile__entry(profile, shown);
	struct labels labels = profile__labels(profile, entry.labels);
	struct wait_row key = { &table->waits->totals[profile__counter_of(table->waits, counted)],
				profile__text(profile, labels.comm),
				wait_kind__name(labels.group % WAIT_KINDS) };

	find_code(profile, entry.stack, depth, &key);
	struct wait_row found = key;

	for (size_t i = KEY_CODE_DEPTH; profile == table->waits && i < depth; i++)
		key.code[i] = NULL;
	uint32_t id = intern__add(&table->row_keys, &key);

	if (id == table->rows.count)
		vec_push(&table->rows, found);
	struct wait_row *row = &table->rows.items[id];

	for (size_t i = 1; i < depth; i++)
		if (!row->code[i - 1] || row->code[i] != found.code[i])
			row->code[i] = NULL;
	amount__add(&row->amount, table->waits->amounts.items[counted]);
	row->longest_ns = max_u64(row->longest_ns, table->longest_ns.items[counted]);
}

static int compare_rows(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;

	return (a->all > b->all) - (a->all < b->all) ?: amount__compare(a->amount, b->amount) ?:
		       strcmp(a->comm, b->comm) ?: strcmp(a->code[0] ?: "", b->code[0] ?: "");
}

static const struct wait_rows *finish_rows(struct wait_table *table, double min_percent,
					   const struct amount *whole)
{
	size_t kept = 0;

	vec_for_each(row, &table->rows)
		if (amount__percent(row->amount, whole ? *whole : row->all->amount) >= min_percent)
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
	vec_sort(&table->rows, compare_rows);
	return &table->rows;
}

const struct wait_rows *wait_table__waits(struct wait_table *table, double min_percent)
{
	profile__finish(table->waits);
	for (uint32_t id = 0; id < table->waits->entries.count; id++)
		add_to_row(table, table->waits, id, id, WAIT_CODE_DEPTH);
	double idle_ns = IDLE_SHARE * (double)(table->last_ns - table->first_ns);

	vec_for_each(row, &table->rows)
		row->is_idle =
			row->longest_ns && (double)row->amount.period >=
						   idle_ns * (double)max_u64(row->amount.count, 1);
	return finish_rows(table, min_percent, NULL);
}

static bool has_function(const struct profile *profile, uint32_t stack, uint32_t name)
{
	for (; stack; stack = paths__step(&profile->stacks, stack).parent)
		if (names__shown(&profile->names, profile__leaf(profile, stack).function) == name)
			return true;
	return false;
}

const struct wait_rows *wait_table__wakers(struct wait_table *table, const char *function,
					   double min_percent)
{
	struct profile *waits = table->waits;
	uint32_t name = names__add_text(&waits->names, function);
	struct amount whole = { 0 };

	profile__finish(waits);
	profile__finish(table->wakers);
	for (uint32_t id = 0; id < waits->entries.count; id++) {
		struct entry entry = profile__entry(waits, id);
		uint32_t waker = profile__labels(waits, entry.labels).group / WAIT_KINDS;

		if (!waker ||
		    waits->totals[profile__counter_of(waits, id)].counter.role != COUNTER_BLOCKED ||
		    !has_function(waits, entry.stack, name))
			continue;
		add_to_row(table, table->wakers, waker - 1, id, WAKER_CODE_DEPTH);
		amount__add(&whole, waits->amounts.items[id]);
	}
	return finish_rows(table, min_percent, &whole);
}

struct sink *wait_table__waker_sink(struct wait_table *table)
{
	return &table->waker_sink;
}

struct wait_table *wait_table__new(const struct source_info *info, const struct catalog *catalog)
{
	const struct profile_options options = { { { KEY_COMM, KEY_SYM }, 2 } };
	struct wait_table table = { { add_waker },
				    catalog,
				    profile__new(options, info, catalog),
				    profile__new(options, info, catalog),
				    { add_kind },
				    .first_ns = UINT64_MAX,
				    .row_keys = INTERN_OF(struct wait_row) };

	return xmemdup(&table, sizeof(table));
}

void wait_table__free(struct wait_table *table)
{
	if (!table)
		return;
	profile__free(table->waits);
	profile__free(table->wakers);
	stack_fold__release(&table->kinds);
	u64map__clear(&table->last_wakers);
	vec_free(&table->longest_ns);
	intern__clear(&table->row_keys);
	vec_free(&table->rows);
	free(table);
}
