#include "event/catalog.h"

#include "base/intern.h"
#include "base/paths.h"

_Static_assert(sizeof(struct dso) == 56 && sizeof(struct symbol) == 16 &&
		       sizeof(struct frame) == 24 && sizeof(struct stack) == 8,
	       "catalog entries must have no padding");

struct catalog {
	bool has_roles;
	struct strings strings;
	struct intern dsos, symbols, frames, locations;
	struct paths stacks;
	uint64_t generation;
};

static void clear(struct catalog *catalog)
{
	strings__clear(&catalog->strings);
	intern__clear(&catalog->dsos);
	intern__clear(&catalog->symbols);
	intern__clear(&catalog->frames);
	intern__clear(&catalog->locations);
	paths__release(&catalog->stacks);
}

void catalog__reset(struct catalog *catalog)
{
	clear(catalog);
	catalog->generation++;
	catalog__add_string(catalog, "");
	catalog__add_dso(catalog,
			 &(struct dso){ .name = catalog__add_string(catalog, "[unknown]") });
	catalog__add_symbol(catalog, &(struct symbol){ 0 });
	catalog__add_frame(catalog, &(struct frame){ .miss = MISS_NO_MAPPING });
	catalog__add_location(catalog, &(struct location){ 0 });
	paths__init(&catalog->stacks);
}

struct catalog *catalog__new(void)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->dsos = INTERN_OF(struct dso);
	catalog->symbols = INTERN_OF(struct symbol);
	catalog->frames = INTERN_OF(struct frame);
	catalog->locations = INTERN_OF(struct location);
	catalog__reset(catalog);
	return catalog;
}

void catalog__free(struct catalog *catalog)
{
	if (catalog)
		clear(catalog);
	free(catalog);
}

uint64_t catalog__generation(const struct catalog *catalog)
{
	return catalog->generation;
}

size_t catalog__memory(const struct catalog *catalog)
{
	return catalog->strings.bytes + intern__memory(&catalog->strings.index) +
	       intern__memory(&catalog->dsos) + intern__memory(&catalog->symbols) +
	       intern__memory(&catalog->frames) + intern__memory(&catalog->locations) +
	       paths__memory(&catalog->stacks);
}

struct catalog_counts catalog__counts(const struct catalog *catalog)
{
	return (struct catalog_counts){
		.strings = catalog->strings.texts.count,
		.dsos = catalog->dsos.count,
		.symbols = catalog->symbols.count,
		.frames = catalog->frames.count,
		.stacks = paths__count(&catalog->stacks),
	};
}

uint32_t catalog__add_string(struct catalog *catalog, const char *text)
{
	return strings__add(&catalog->strings, text, strlen(text));
}

uint32_t catalog__add_dso(struct catalog *catalog, const struct dso *dso)
{
	return intern__add(&catalog->dsos, dso);
}

uint32_t catalog__add_symbol(struct catalog *catalog, const struct symbol *symbol)
{
	return intern__add(&catalog->symbols, symbol);
}

uint32_t catalog__add_frame(struct catalog *catalog, const struct frame *frame)
{
	catalog->has_roles |= frame->role != FRAME_PLAIN;
	return intern__add(&catalog->frames, frame);
}

bool catalog__has_roles(const struct catalog *catalog)
{
	return catalog->has_roles;
}

uint32_t catalog__add_location(struct catalog *catalog, const struct location *location)
{
	return intern__add(&catalog->locations, location);
}

uint32_t catalog__add_stack(struct catalog *catalog, uint32_t callers, uint32_t frame)
{
	return paths__add(&catalog->stacks, callers, frame);
}

uint32_t catalog__find_stack(const struct catalog *catalog, uint32_t callers, uint32_t frame)
{
	return paths__find(&catalog->stacks, callers, frame);
}

uint32_t catalog__add_frames(struct catalog *catalog, const uint32_t *frames, size_t count)
{
	uint32_t stack = 0;

	while (count--)
		stack = catalog__add_stack(catalog, stack, frames[count]);
	return stack;
}

const char *catalog__string(const struct catalog *catalog, uint32_t id)
{
	return strings__text(&catalog->strings, id);
}

struct dso catalog__dso(const struct catalog *catalog, uint32_t id)
{
	return *(const struct dso *)intern__item(&catalog->dsos, id);
}

struct symbol catalog__symbol(const struct catalog *catalog, uint32_t id)
{
	return *(const struct symbol *)intern__item(&catalog->symbols, id);
}

struct frame catalog__frame(const struct catalog *catalog, uint32_t id)
{
	return *(const struct frame *)intern__item(&catalog->frames, id);
}

struct location catalog__location(const struct catalog *catalog, uint32_t id)
{
	return *(const struct location *)intern__item(&catalog->locations, id);
}

struct stack catalog__stack(const struct catalog *catalog, uint32_t id)
{
	struct path_step step = paths__step(&catalog->stacks, id);

	return (struct stack){ step.parent, step.item };
}

uint32_t real_frame(const struct catalog *catalog, uint32_t stack)
{
	for (int depth = 0; stack && depth < MAX_INLINE_DEPTH; depth++) {
		struct stack top = catalog__stack(catalog, stack);
		struct frame frame = catalog__frame(catalog, top.frame);

		if (!frame__is_inlined(catalog, &frame))
			return top.frame;
		stack = top.callers;
	}
	return 0;
}

const char *miss__name(enum miss miss)
{
	static const char *const names[MISS_COUNT] = {
		[MISS_NONE] = "named",
		[MISS_NO_MAPPING] = "no_mapping",
		[MISS_NO_SYMBOL] = "stripped",
		[MISS_ANONYMOUS] = "anonymous",
		[MISS_FILE_GONE] = "file_gone",
		[MISS_FILE_CHANGED] = "file_changed",
		[MISS_FILE_UNREADABLE] = "file_unreadable",
		[MISS_BAD_ELF] = "bad_elf",
		[MISS_LOST_EVENTS] = "lost_events",
		[MISS_KERNEL_HIDDEN] = "kernel_hidden",
		[MISS_DAMAGED] = "damaged",
		[MISS_UNKNOWN_RECORD] = "unknown_record",
		[MISS_FUNCTION_UNREAD] = "function_unread",
	};

	return names[miss];
}

const char *stack_end__name(enum stack_end end)
{
	static const char *const names[STACK_END_COUNT] = {
		[STACK_WHOLE] = "whole",
		[STACK_KERNEL_ONLY] = "kernel_only",
		[STACK_COPY_LIMIT] = "copy_limit",
		[STACK_COPY_FAILED] = "copy_failed",
		[STACK_NO_UNWIND_INFO] = "no_unwind_info",
		[STACK_NO_MAPPING] = "no_mapping",
		[STACK_BAD_FRAME] = "bad_frame",
		[STACK_TOO_DEEP] = "too_deep",
		[STACK_DAMAGED] = "damaged",
		[STACK_NO_REGISTERS] = "no_registers",
	};

	return names[end];
}
