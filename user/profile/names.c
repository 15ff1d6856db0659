#include "profile/names.h"

#include "base/intern.h"
#include "object/demangle.h"
#include "profile/same_names.h"

struct names {
	const struct catalog *catalog;
	struct strings texts;
	VEC(uint32_t) by_frame, by_string; /* a text's id plus one; 0 until it is needed */
	VEC(uint32_t) labels; /* by symbol: the same, if its name is not enough */
};

struct names *names__new(const struct catalog *catalog)
{
	struct names *names = xcalloc(1, sizeof(*names));

	names->catalog = catalog;
	return names;
}

void names__free(struct names *names)
{
	if (!names)
		return;
	strings__clear(&names->texts);
	vec_free(&names->by_frame);
	vec_free(&names->by_string);
	vec_free(&names->labels);
	free(names);
}

static uint32_t add_text(struct names *names, const char *text)
{
	return strings__add(&names->texts, text, strlen(text));
}

static uint32_t name_symbol(struct names *names, uint32_t symbol)
{
	uint32_t string = catalog__symbol(names->catalog, symbol).name;

	vec_extend(&names->by_string, (size_t)string + 1);
	if (!names->by_string.items[string]) {
		const char *raw = catalog__string(names->catalog, string);
		AUTO(free) char *readable = demangle(raw);

		names->by_string.items[string] = add_text(names, readable ?: raw) + 1;
	}
	return names->by_string.items[string] - 1;
}

static uint32_t name_address(struct names *names, struct frame frame)
{
	if (!frame.dso)
		return add_text(names, "[unknown]");
	const char *module =
		catalog__string(names->catalog, catalog__dso(names->catalog, frame.dso).name);
	AUTO(free) char *text = spell_address(module, frame.offset - frame.into);

	return add_text(names, text);
}

uint32_t names__plain(struct names *names, uint32_t id)
{
	vec_extend(&names->by_frame, (size_t)id + 1);
	if (!names->by_frame.items[id]) {
		struct frame frame = catalog__frame(names->catalog, id);

		names->by_frame.items[id] = 1 + (frame.symbol ? name_symbol(names, frame.symbol)
							      : name_address(names, frame));
	}
	return names->by_frame.items[id] - 1;
}

uint32_t names__of_frame(struct names *names, uint32_t id)
{
	if (names->labels.count) {
		struct frame frame = catalog__frame(names->catalog, id);

		if (frame.symbol < names->labels.count && names->labels.items[frame.symbol] &&
		    !frame__is_inlined(names->catalog, &frame))
			return names->labels.items[frame.symbol] - 1;
	}
	return names__plain(names, id);
}

void names__tell_apart(struct names *names)
{
	const struct catalog *catalog = names->catalog;
	struct catalog_counts counts = catalog__counts(catalog);
	AUTO(free) bool *is_listed = xcalloc(counts.symbols, sizeof(*is_listed));
	VEC(struct named_function) functions = { 0 };

	for (uint32_t id = 0; id < counts.frames; id++) {
		struct frame frame = catalog__frame(catalog, id);
		struct named_function function;

		if (is_listed[frame.symbol] || !same_names__describe(catalog, &frame, &function))
			continue;
		is_listed[frame.symbol] = true;
		function.name = names__text(names, names__plain(names, id));
		function.id = frame.symbol;
		vec_push(&functions, function);
	}
	same_names__label(functions.items, functions.count);
	vec_for_each(function, &functions) {
		if (!function->label)
			continue;
		vec_extend(&names->labels, (size_t)function->id + 1);
		names->labels.items[function->id] = add_text(names, function->label) + 1;
		free(function->label);
	}
	vec_free(&functions);
}

uint32_t names__of_location(struct names *names, uint32_t id)
{
	struct location location = catalog__location(names->catalog, id);
	const char *file = catalog__string(names->catalog, location.file);
	AUTO(free) char *text = xasprintf("%s:%u", *file ? basename(file) : "??", location.line);

	return add_text(names, text);
}

const char *names__text(const struct names *names, uint32_t id)
{
	return strings__text(&names->texts, id);
}

uint32_t real_frame(const struct catalog *catalog, uint32_t stack)
{
	while (stack) {
		struct stack top = catalog__stack(catalog, stack);
		struct frame frame = catalog__frame(catalog, top.frame);

		if (!frame__is_inlined(catalog, &frame))
			return top.frame;
		stack = top.callers;
	}
	return 0;
}
