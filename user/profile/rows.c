#include "profile/rows.h"

#include "base/intern.h"

struct row_key {
	uint32_t labels, dso_name, sym_name, file, line;
};

/* The row that a frame last led to, which saves most look-ups. */
struct frame_memo {
	uint32_t labels, row_plus_one;
};

struct builder {
	struct rows *rows;
	const struct profile *profile;
	const struct catalog *catalog;
	struct names *names;
	bool by_dso, by_sym, by_line;
	struct intern index;
	struct frame_memo *memos;
	VEC(size_t) counted; /* by row: the latest entry in its total, from 1 */
};

static void add_row(struct builder *builder, const struct row_key *key, uint32_t location)
{
	const struct catalog *catalog = builder->catalog;
	struct names *names = builder->names;
	struct row row = {
		.labels = profile__labels(builder->profile, key->labels),
		.dso = catalog__string(catalog, key->dso_name),
		.sym = builder->by_sym ? names__text(names, key->sym_name) : "",
		.srcline = builder->by_line
				   ? names__text(names, names__of_location(names, location))
				   : "",
		.file = catalog__string(catalog, key->file),
		.line = key->line,
	};

	vec_push(builder->rows, row);
}

/* The row of the stack's innermost frame. */
static uint32_t find_row(struct builder *builder, uint32_t labels, uint32_t stack)
{
	const struct catalog *catalog = builder->catalog;
	uint32_t frame_id = leaf_frame(catalog, stack, 0);
	struct frame_memo *memo = &builder->memos[frame_id];

	if (memo->row_plus_one && memo->labels == labels)
		return memo->row_plus_one - 1;
	struct frame frame = catalog__frame(catalog, frame_id);
	struct location location =
		catalog__location(catalog, builder->by_line ? frame.location : 0);
	struct row_key key = { .labels = labels, .file = location.file, .line = location.line };

	if (builder->by_dso)
		key.dso_name = catalog__dso(catalog, frame.dso).name;
	if (builder->by_sym)
		key.sym_name = names__of_frame(builder->names, real_frame(catalog, stack));
	uint32_t id = intern__add(&builder->index, &key);

	if (id == builder->rows->count)
		add_row(builder, &key, frame.location);
	*memo = (struct frame_memo){ labels, id + 1 };
	return id;
}

static void add_to_totals(struct builder *builder, size_t index, const struct profile_entry *entry,
			  uint32_t stack)
{
	for (; stack; stack = catalog__stack(builder->catalog, stack).callers) {
		uint32_t row = find_row(builder, entry->labels, stack);

		vec_extend(&builder->counted, (size_t)row + 1);
		if (builder->counted.items[row] == index + 1)
			continue;
		builder->counted.items[row] = index + 1;
		builder->rows->items[row].total += entry->samples;
		builder->rows->items[row].total_period += entry->period;
	}
}

const char *row__text(const struct row *row, enum key key)
{
	if (key == KEY_SRCLINE)
		return row->srcline;
	if (key == KEY_DSO || key == KEY_SYM)
		return key == KEY_DSO ? row->dso : row->sym;
	return key == KEY_COMM ? row->labels.comm : row->labels.cgroup;
}

int64_t row__number(const struct row *row, enum key key)
{
	if (key == KEY_CPU)
		return row->labels.cpu;
	return key == KEY_PID ? row->labels.pid : row->labels.tid;
}

static int compare_key(const struct row *a, const struct row *b, enum key key)
{
	if (key == KEY_SRCLINE)
		return strcmp(a->file, b->file) ?: compare_u64(a->line, b->line);
	if (!key__is_number(key))
		return strcmp(row__text(a, key), row__text(b, key));
	return (row__number(a, key) > row__number(b, key)) -
	       (row__number(a, key) < row__number(b, key));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = left, *b = right;
	const struct keys *keys = context;
	int order = compare_u64(a->labels.counter, b->labels.counter);

	order = order ?: amount__compare(row__total(a), row__total(b));
	order = order ?: amount__compare(row__self(a), row__self(b));
	for (size_t i = 0; !order && i < keys->count; i++)
		order = compare_key(a, b, keys->items[i]);
	return order;
}

void rows__build(struct rows *rows, const struct profile *profile, const struct catalog *catalog,
		 struct names *names)
{
	struct builder builder = {
		.rows = rows,
		.profile = profile,
		.catalog = catalog,
		.names = names,
		.by_dso = keys__has(&rows->keys, KEY_DSO),
		.by_sym = keys__has(&rows->keys, KEY_SYM),
		.by_line = keys__has(&rows->keys, KEY_SRCLINE),
		.index = INTERN_OF(struct row_key),
		.memos = xcalloc(catalog__counts(catalog).frames, sizeof(struct frame_memo)),
	};

	for (size_t i = 0; i < profile__entry_count(profile); i++) {
		struct profile_entry entry = profile__entry(profile, i);
		uint32_t row =
			find_row(&builder, entry.labels, entry.kernel_stack ?: entry.user_stack);

		rows->items[row].samples += entry.samples;
		rows->items[row].period += entry.period;
		if (!rows->children)
			continue;
		add_to_totals(&builder, i, &entry, entry.kernel_stack);
		add_to_totals(&builder, i, &entry, entry.user_stack);
	}
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++) {
		rows->samples[i] = profile__samples(profile, i);
		rows->periods[i] = profile__amount(profile, i).period;
		rows->uneven[i] = profile__is_uneven(profile, i);
	}
	if (rows->count > 1)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &rows->keys);
	intern__clear(&builder.index);
	vec_free(&builder.counted);
	free(builder.memos);
}

void rows__limit(struct rows *rows, double min_percent)
{
	size_t kept = 0;

	vec_for_each(row, rows)
		if (amount__percent(rows->children ? row__total(row) : row__self(row),
				    rows__amount(rows, row->labels.counter)) >= min_percent)
			rows->items[kept++] = *row;
	rows->count = kept;
}

void rows__release(struct rows *rows)
{
	free(MOVE(rows->items));
	rows->count = rows->capacity = 0;
}
