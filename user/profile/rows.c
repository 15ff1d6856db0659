#include "profile/rows.h"

#include "base/intern.h"

struct row_key {
	uint32_t labels, dso_name, sym_name;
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
	bool by_dso, by_sym;
	struct intern index;
	struct frame_memo *memos;
	VEC(size_t) counted; /* by row: the latest entry in its total, from 1 */
};

static uint32_t find_row(struct builder *builder, uint32_t labels, uint32_t frame)
{
	const struct catalog *catalog = builder->catalog;
	struct frame_memo *memo = &builder->memos[frame];
	struct row_key key = { .labels = labels };

	if (memo->row_plus_one && memo->labels == labels)
		return memo->row_plus_one - 1;
	if (builder->by_dso)
		key.dso_name = catalog__dso(catalog, catalog__frame(catalog, frame).dso).name;
	if (builder->by_sym)
		key.sym_name = names__of_frame(builder->names, frame);
	uint32_t id = intern__add(&builder->index, &key);

	if (id == builder->rows->count) {
		struct row row = {
			.labels = profile__labels(builder->profile, labels),
			.dso = catalog__string(catalog, key.dso_name),
			.sym = builder->by_sym ? names__text(builder->names, key.sym_name) : "",
		};

		vec_push(builder->rows, row);
	}
	*memo = (struct frame_memo){ labels, id + 1 };
	return id;
}

static void add_to_totals(struct builder *builder, size_t index, const struct profile_entry *entry,
			  uint32_t id)
{
	while (id) {
		struct stack stack = catalog__stack(builder->catalog, id);
		uint32_t row = find_row(builder, entry->labels, stack.frame);

		vec_extend(&builder->counted, (size_t)row + 1);
		if (builder->counted.items[row] != index + 1)
			builder->rows->items[row].total += entry->samples;
		builder->counted.items[row] = index + 1;
		id = stack.callers;
	}
}

const char *row__text(const struct row *row, enum key key)
{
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

	order = order ?: compare_u64(b->total, a->total);
	order = order ?: compare_u64(b->samples, a->samples);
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
		.index = INTERN_OF(struct row_key),
		.memos = xcalloc(catalog__counts(catalog).frames, sizeof(struct frame_memo)),
	};

	for (size_t i = 0; i < profile__entry_count(profile); i++) {
		struct profile_entry entry = profile__entry(profile, i);
		uint32_t row = find_row(&builder, entry.labels,
					leaf_frame(catalog, entry.user_stack, entry.kernel_stack));

		rows->items[row].samples += entry.samples;
		if (!rows->children)
			continue;
		add_to_totals(&builder, i, &entry, entry.kernel_stack);
		add_to_totals(&builder, i, &entry, entry.user_stack);
	}
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		rows->samples[i] = profile__samples(profile, i);
	if (rows->count > 1)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &rows->keys);
	intern__clear(&builder.index);
	vec_free(&builder.counted);
	free(builder.memos);
}

void rows__release(struct rows *rows)
{
	free(MOVE(rows->items));
	rows->count = rows->capacity = 0;
}
