#include "profile/same_names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "object/demangle.h"
#include "profile/stable_names.h"

char *spell_address(const char *object, uint64_t offset)
{
	size_t length = strlen(object);
	bool bracketed = length > 2 && object[0] == '[' && object[length - 1] == ']';

	return xasprintf("[%.*s+0x%" PRIx64 "]", (int)min_u64(length - 2 * bracketed, 255),
			 object + bracketed, offset);
}

/* Go gives a function and its ABI wrapper one name. Only its generics, `F[...]`, truly collide. */
static bool is_unique_go_name(const char *symbol)
{
	if (symbol[0] == '_' || !strchr(symbol, '.') || strchr(symbol, '['))
		return false;
	AUTO(free) char *stem = stable_function_name(symbol);

	return strchr(stem, '.');
}

bool same_names__describe(const struct catalog *catalog, const struct frame *frame,
			  struct named_function *function)
{
	struct dso dso = catalog__dso(catalog, frame->dso);
	struct symbol symbol = catalog__symbol(catalog, frame->symbol);

	*function = (struct named_function){
		.object = catalog__string(catalog, dso.name),
		.symbol = catalog__string(catalog, symbol.name),
		.build = hash_bytes(dso.build_id.bytes, dso.build_id.size) ?: 1,
		.start = symbol.start,
	};
	return frame->symbol && !frame__is_inlined(catalog, frame) && dso.kind != DSO_VDSO &&
	       dso.build_id.size && !strstr(function->symbol, "@plt") &&
	       !is_unique_go_name(function->symbol);
}

static int compare_names(const struct named_function *a, const struct named_function *b)
{
	return compare_u64((uintptr_t)a->object, (uintptr_t)b->object)
		       ?: compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_labels(const struct named_function *a, const struct named_function *b)
{
	return compare_names(a, b) ?: strcmp(a->label ?: "", b->label ?: "");
}

static int compare_functions(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;

	return compare_labels(a, b) ?: compare_u64(a->build, b->build) ?: compare_u64(a->start, b->start);
}

/* Calls `mend` on each run of functions that are shown alike, but are not all one function. */
static void for_each_collision(struct named_function *functions, size_t count,
			       void (*mend)(struct named_function *run, size_t count))
{
	if (count > 1)
		qsort(functions, count, sizeof(*functions), compare_functions);
	for (size_t first = 0, end; first < count; first = end) {
		bool collides = false;

		for (end = first + 1;
		     end < count && !compare_labels(&functions[first], &functions[end]); end++)
			collides |= functions[end].build == functions[end - 1].build &&
				    functions[end].start != functions[end - 1].start;
		if (collides)
			mend(&functions[first], end - first);
	}
}

static void add_starts(struct named_function *run, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *start = spell_address(run[i].object, run[i].start);
		AUTO(free) char *signature = run[i].label;

		run[i].label = xasprintf("%s %s", signature ?: run[i].name, start);
	}
}

static void add_parameters(struct named_function *run, size_t count)
{
	for (size_t i = 0; i < count; i++)
		run[i].label = demangle_with_parameters(run[i].symbol);
	for_each_collision(run, count, add_starts);
}

void same_names__label(struct named_function *functions, size_t count)
{
	for_each_collision(functions, count, add_parameters);
}
