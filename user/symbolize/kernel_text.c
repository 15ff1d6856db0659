#include "symbolize/kernel_text.h"

#include "base/u64map.h"
#include "base/vec.h"

/* Past this many changes of a kind, the older half is forgotten. */
#define HISTORY_LIMIT 8192

struct code_change {
	uint64_t time_ns;
	bool added;
	struct generated_code code;
};

struct module_change {
	uint64_t first_ns, last_ns;
	char *name; /* NULL for any */
};

struct kernel_text {
	VEC(struct code_change) code;
	VEC(struct module_change) modules;
	bool code_forgotten;
	uint64_t version, latest_ns;
};

struct kernel_text *kernel_text__new(void)
{
	return xmemdup(&(struct kernel_text){ .version = 1 }, sizeof(struct kernel_text));
}

void kernel_text__forget_code(struct kernel_text *text)
{
	vec_for_each(change, &text->code)
		free((char *)change->code.name);
	vec_free(&text->code);
	text->code_forgotten = true;
	text->version++;
}

void kernel_text__free(struct kernel_text *text)
{
	if (!text)
		return;
	kernel_text__forget_code(text);
	vec_for_each(change, &text->modules)
		free(change->name);
	vec_free(&text->modules);
	free(text);
}

static void note_change(struct kernel_text *text, uint64_t time_ns)
{
	text->version++;
	text->latest_ns = max_u64(text->latest_ns, time_ns);
}

static int newest_first(const void *a, const void *b)
{
	return compare_u64(((const struct code_change *)b)->time_ns,
			   ((const struct code_change *)a)->time_ns);
}

/* Keeps the newer half, and from the rest the code that is still there. */
static void trim_code(struct kernel_text *text)
{
	struct u64map superseded = { 0 };
	size_t kept = 0, seen = 0;

	vec_sort(&text->code, newest_first);
	vec_for_each(change, &text->code) {
		uint64_t start = change->code.start;
		bool alive = change->added && !u64map__get(&superseded, start);

		u64map__set(&superseded, start, 1);
		if (seen++ < HISTORY_LIMIT / 2 || (alive && kept < HISTORY_LIMIT / 4 * 3))
			text->code.items[kept++] = *change;
		else
			free((char *)change->code.name);
	}
	text->code.count = kept;
	u64map__clear(&superseded);
}

void kernel_text__change_code(struct kernel_text *text, uint64_t time_ns,
			      const struct generated_code *code, bool added)
{
	struct code_change change = { time_ns, added, *code };

	if (text->code.count >= HISTORY_LIMIT)
		trim_code(text);
	change.code.name = xstrdup(code->name);
	vec_push(&text->code, change);
	note_change(text, time_ns);
}

void kernel_text__change_module(struct kernel_text *text, uint64_t time_ns, const char *name)
{
	if (text->modules.count >= HISTORY_LIMIT) {
		vec_for_each(change, &text->modules)
			free(change->name);
		text->modules.count = 0;
		vec_push(&text->modules, (struct module_change){ 0, text->latest_ns });
	}
	/* What was missed happened at some time since the last change that was told. */
	uint64_t first_ns = time_ns;

	if (!name)
		first_ns = text->modules.count
				   ? text->modules.items[text->modules.count - 1].first_ns
				   : 0;
	vec_push(&text->modules,
		 (struct module_change){ first_ns, time_ns, name ? xstrdup(name) : NULL });
	note_change(text, time_ns);
}

uint64_t kernel_text__version(const struct kernel_text *text, uint64_t time_ns)
{
	return time_ns > text->latest_ns ? text->version : 0;
}

static bool covers(const struct code_change *change, uint64_t address)
{
	return address - change->code.start < change->code.size;
}

/* Code from before the start is named as it leaves, which may be before kallsyms has been read. */
static const struct code_change *with_name(const struct kernel_text *text,
					   const struct code_change *found)
{
	const struct code_change *next = NULL;

	vec_for_each(change, &text->code) {
		if (change->time_ns && change->code.start == found->code.start &&
		    (!next || change->time_ns < next->time_ns))
			next = change;
	}
	return next && !next->added && next->code.size == found->code.size ? next : found;
}

const struct generated_code *kernel_text__find(const struct kernel_text *text, uint64_t time_ns,
					       uint64_t address)
{
	const struct code_change *last = NULL;

	vec_for_each(change, &text->code) {
		if (covers(change, address) && change->time_ns <= time_ns &&
		    (!last || change->time_ns >= last->time_ns))
			last = change;
	}
	if (!last || !last->added)
		return NULL;
	return &(last->time_ns ? last : with_name(text, last))->code;
}

bool kernel_text__confirms(const struct kernel_text *text, uint64_t time_ns, uint64_t read_ns,
			   const char *name, uint64_t address)
{
	vec_for_each(change, &text->code) {
		bool leaves_later = !change->added && change->time_ns > time_ns &&
				    !strcmp(change->code.name, name);

		if (change->time_ns && change->time_ns <= max_u64(time_ns, read_ns) &&
		    covers(change, address) && !leaves_later)
			return false;
	}
	return !text->code_forgotten;
}

bool kernel_text__module_changed(const struct kernel_text *text, const char *name, uint64_t from_ns,
				 uint64_t to_ns)
{
	vec_for_each(change, &text->modules) {
		if (change->last_ns >= from_ns && change->first_ns <= to_ns &&
		    (!name || !change->name || !strcmp(name, change->name)))
			return true;
	}
	return false;
}
