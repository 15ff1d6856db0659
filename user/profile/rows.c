#include "profile/rows.h"

struct row_key {
	uint32_t labels, object, name, file, line;
};

/* The row that a frame last led to, which saves most look-ups. */
struct frame_memo {
	uint32_t labels, row;
};

struct builder {
	struct sums sums;
	struct rows *rows;
	struct profile *profile;
	bool by_dso;
	struct intern index;
	struct frame_memo *memos;
};

static void add_row(struct builder *builder, const struct row_key *key)
{
	struct profile *profile = builder->profile;
	struct labels labels = profile__labels(profile, key->labels);
	struct row row = { labels,
			   profile__text(profile, labels.comm),
			   profile__text(profile, labels.cgroup),
			   profile__text(profile, key->object),
			   profile__text(profile, key->name),
			   "",
			   profile__text(profile, key->file),
			   key->line,
			   profile__text(profile, labels.namespace),
			   profile__text(profile, labels.pod),
			   profile__text(profile, labels.container) };

	if (keys__has(&builder->rows->keys, KEY_SRCLINE))
		row.srcline = profile__text(
			profile, names__add_srcline(&profile->names, key->file, key->line));
	vec_push(builder->rows, row);
}

static uint32_t row_of(struct sums *sums, uint32_t labels, uint32_t stack)
{
	struct builder *builder = container_of(sums, struct builder, sums);
	const struct names *names = &builder->profile->names;
	uint32_t id = paths__step(&builder->profile->stacks, stack).item;
	struct frame_memo *memo = &builder->memos[id];

	if (memo->row && memo->labels == labels)
		return memo->row;
	struct named_frame frame = names__frame(names, id);
	uint32_t function = builder->rows->inlined ? frame.function : frame.holder;
	struct row_key key = { labels,
			       builder->by_dso ? names__function(names, function).object : 0,
			       names__shown(names, function), frame.file, frame.line };

	if (!look__is_code(names__function(names, function).look))
		return 0;
	*memo = (struct frame_memo){ labels, 1 + intern__add(&builder->index, &key) };
	if (memo->row > builder->rows->count)
		add_row(builder, &key);
	return memo->row;
}

const char *row__text(const struct row *row, enum key key)
{
	if (key == KEY_SRCLINE)
		return row->srcline;
	if (key == KEY_DSO || key == KEY_SYM)
		return key == KEY_DSO ? row->dso : row->sym;
	if (key == KEY_NAMESPACE || key == KEY_POD)
		return key == KEY_POD ? row->pod : row->namespace;
	if (key == KEY_CONTAINER)
		return row->container;
	return key == KEY_COMM ? row->comm : row->cgroup;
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
		return row__text(a, key) == row__text(b, key)
			       ? 0
			       : strcmp(row__text(a, key), row__text(b, key));
	return (row__number(a, key) > row__number(b, key)) -
	       (row__number(a, key) < row__number(b, key));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = left, *b = right;
	const struct keys *keys = context;
	int order = compare_u64(a->labels.counter, b->labels.counter);

	order = order ?: amount__compare(a->sum.total, b->sum.total);
	order = order ?: amount__compare(a->sum.self, b->sum.self);
	for (size_t i = 0; !order && i < keys->count; i++)
		order = compare_key(a, b, keys->items[i]);
	return order;
}

void rows__build(struct rows *rows, struct profile *profile)
{
	AUTO(free) struct frame_memo *memos = xcalloc(profile->names.frames.count, sizeof(*memos));
	struct builder builder = {
		.sums = { row_of, .with_totals = rows->children },
		.rows = rows,
		.profile = profile,
		.by_dso = keys__has(&rows->keys, KEY_DSO),
		.index = INTERN_OF(struct row_key),
		.memos = memos,
	};

	sums__add_up(&builder.sums, profile);
	for (size_t i = 0; i < rows->count; i++)
		rows->items[i].sum = builder.sums.rows.items[i + 1];
	intern__clear(&builder.index);
	vec_free(&builder.sums.rows);
	rows->totals = profile->totals;
	if (rows->count > 1)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &rows->keys);
}

void rows__limit(struct rows *rows, double min_percent)
{
	size_t kept = 0;

	vec_for_each(row, rows)
		if (amount__percent(rows->children ? row->sum.total : row->sum.self,
				    rows->totals[row->labels.counter].amount) >= min_percent)
			rows->items[kept++] = *row;
	rows->count = kept;
}

void rows__release(struct rows *rows)
{
	free(MOVE(rows->items));
	rows->count = rows->capacity = 0;
}
