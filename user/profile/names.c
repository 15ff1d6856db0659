#include "profile/names.h"

#include <inttypes.h>

#include "object/demangle.h"
#include "profile/stable_names.h"

/* In `by_frame`. Such a frame may have another holder in each stack. */
#define IS_INLINED (1U << 31)

struct function_key {
	uint64_t start;
	uint32_t dso, symbol;
	uint16_t miss;
	bool inlined, in_kernel;
	uint32_t tail_call;
};

_Static_assert(sizeof(struct function) == 32 && sizeof(struct function_key) == 24, "no padding");

void names__init(struct names *names, struct names_options options)
{
	*names = (struct names){ .options = options,
				 .dsos = INTERN_OF(struct dso),
				 .functions = INTERN_OF(struct function),
				 .frames = INTERN_OF(struct named_frame),
				 .keys = INTERN_OF(struct function_key) };
	names__add_text(names, "");
	/* Values that no real entry has. */
	intern__add(&names->dsos, &(struct dso){ .kind = DSO_KIND_COUNT });
	intern__add(&names->functions, &(struct function){ .look = LOOK_THREAD });
	intern__add(&names->frames, &(struct named_frame){ 0 });
}

void names__forget_catalog(struct names *names)
{
	vec_free(&names->by_frame);
	vec_free(&names->by_string);
	intern__clear(&names->keys);
	vec_free(&names->by_key);
}

void names__release(struct names *names)
{
	names__forget_catalog(names);
	strings__clear(&names->texts);
	intern__clear(&names->dsos);
	intern__clear(&names->functions);
	intern__clear(&names->frames);
	vec_free(&names->labels);
	vec_free(&names->file_labels);
}

void names__copy(struct names *copy, const struct names *names)
{
	*copy = (struct names){ names->options, strings__copy(&names->texts),
				intern__copy_items(&names->dsos),
				intern__copy_items(&names->functions),
				intern__copy_items(&names->frames) };
}

size_t names__memory(const struct names *names)
{
	return names->texts.bytes + intern__memory(&names->texts.index) +
	       intern__memory(&names->dsos) + intern__memory(&names->functions) +
	       intern__memory(&names->frames);
}

uint32_t names__add_text(struct names *names, const char *text)
{
	return strings__add(&names->texts, text, strlen(text));
}

static uint32_t take_text(struct names *names, char *text)
{
	uint32_t id = names__add_text(names, text);

	free(text);
	return id;
}

char *spell_srcline(const char *file, uint32_t line)
{
	return xasprintf("%s:%u", *file ? basename(file) : "??", line);
}

uint32_t names__add_srcline(struct names *names, uint32_t file, uint32_t line)
{
	uint32_t label = file < names->file_labels.count ? names->file_labels.items[file] : 0;

	return take_text(names, label ? xasprintf("%s:%u", names__text(names, label), line)
				      : spell_srcline(names__text(names, file), line));
}

/* Without the brackets that the object's name may have. */
static char *spell_in_object(const char *object, const char *offset)
{
	size_t length = strlen(object);
	bool bracketed = length > 2 && object[0] == '[' && object[length - 1] == ']';

	return xasprintf("[%.*s+%s]", (int)min_u64(length - 2 * bracketed, 255), object + bracketed,
			 offset);
}

char *spell_address(const char *object, uint64_t offset)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIx64, offset);
	return spell_in_object(object, text);
}

static uint32_t add_readable(struct names *names, const char *symbol)
{
	AUTO(free) char *readable = demangle(symbol);

	return names->options.stable ? take_text(names, stable_function_name(readable ?: symbol))
				     : names__add_text(names, readable ?: symbol);
}

/* Each symbol is demangled once. */
static uint32_t name_symbol(struct names *names, const struct catalog *catalog, uint32_t string)
{
	vec_extend(&names->by_string, (size_t)string + 1);
	if (!names->by_string.items[string])
		names->by_string.items[string] =
			add_readable(names, catalog__string(catalog, string));
	return names->by_string.items[string];
}

/* Offsets mean nothing in another build, so there all of an object's unnamed code is one. */
static uint32_t name_address(struct names *names, const struct frame *frame, uint32_t object)
{
	const char *text = names__text(names, object);

	if (!frame->dso || frame->miss == MISS_FUNCTION_UNREAD)
		return object;
	return take_text(names, names->options.stable
					? spell_in_object(text, "?")
					: spell_address(text, frame->offset - frame->into));
}

/* The names of anonymous memory may hold a pid. */
static uint32_t name_object(struct names *names, const char *object, enum dso_kind kind)
{
	if (!names->options.stable)
		return names__add_text(names, object);
	return take_text(names, stable_object_name(kind == DSO_ANON && strcmp(object, "[JIT]")
							   ? "[anonymous]"
							   : object));
}

static uint64_t unnamed_start(const struct names *names, const struct frame *frame)
{
	return frame->offset - (names->options.unnamed_offsets ? 0 : frame->into);
}

static uint32_t add_function(struct names *names, const struct catalog *catalog,
			     const struct frame *frame, bool in_kernel)
{
	struct dso dso = catalog__dso(catalog, frame->dso);
	struct symbol symbol = catalog__symbol(catalog, frame->symbol);
	const char *object = catalog__string(catalog, dso.name);
	bool inlined = frame__is_inlined(catalog, frame);
	struct function function = {
		.object = name_object(names, object, dso.kind),
		.look = in_kernel	       ? LOOK_KERNEL
			: dso.kind == DSO_ANON ? LOOK_JIT
					       : LOOK_USER,
	};

	if (dso.kind == DSO_LANGUAGE)
		function.look = LOOK_JIT | LOOK_LANGUAGE * language__of_object(object);
	if (!names->options.functions)
		return intern__add(&names->functions, &function);
	function.look |= (inlined ? LOOK_INLINED : 0) | (frame->symbol ? 0 : LOOK_UNNAMED);
	function.name = frame->symbol ? name_symbol(names, catalog, symbol.name)
				      : name_address(names, frame, function.object);
	function.tail_call = catalog__location(catalog, frame->location).tail_call;
	if (function.tail_call)
		function.name = take_text(
			names, xasprintf("%s" TAIL_CALL_MARK, names__text(names, function.name)));
	if (!names->options.stable && !inlined &&
	    (dso.build_id.size || (dso.kind == DSO_LANGUAGE && symbol.start))) {
		if (dso.kind == DSO_LANGUAGE)
			symbol.name = catalog__location(catalog, frame->location).file;
		dso.name = function.object;
		dso.path = names__add_text(names, catalog__string(catalog, dso.path));
		function.dso = intern__add(&names->dsos, &dso);
		function.start = frame->symbol ? symbol.start : unnamed_start(names, frame);
		function.symbol = names__add_text(names, catalog__string(catalog, symbol.name));
		function.miss = frame->miss;
	}
	return intern__add(&names->functions, &function);
}

static uint32_t known_function(struct names *names, const struct catalog *catalog,
			       const struct frame *frame, bool in_kernel)
{
	struct function_key key = { frame->symbol ? 0 : unnamed_start(names, frame),
				    frame->dso,
				    frame->symbol,
				    frame->miss,
				    frame__is_inlined(catalog, frame),
				    in_kernel,
				    catalog__location(catalog, frame->location).tail_call };
	uint32_t id = intern__add(&names->keys, &key);

	if (id == names->by_key.count)
		vec_push(&names->by_key, add_function(names, catalog, frame, in_kernel));
	return names->by_key.items[id];
}

static uint32_t start_line_of(const struct catalog *catalog, const struct frame *frame)
{
	if (frame->symbol && catalog__dso(catalog, frame->dso).kind == DSO_LANGUAGE)
		return language_start__line(catalog__symbol(catalog, frame->symbol).start);
	return catalog__location(catalog, frame->location).start_line;
}

static uint32_t add_frame(struct names *names, const struct catalog *catalog, uint32_t id,
			  bool in_kernel)
{
	struct frame frame = catalog__frame(catalog, id);
	struct location location =
		catalog__location(catalog, names->options.lines ? frame.location : 0);
	struct named_frame named = { .function = known_function(names, catalog, &frame, in_kernel),
				     .line = location.line,
				     .frame = names->options.addresses ? id : 0 };

	named.holder = named.function;
	if (names->options.addresses || names->options.unnamed_offsets)
		named.offset = frame.offset;
	if (names->options.lines && names->options.addresses)
		named.start_line = start_line_of(catalog, &frame);
	if (location.file)
		named.file = names__add_text(names, catalog__string(catalog, location.file));
	return intern__add(&names->frames, &named) |
	       (frame__is_inlined(catalog, &frame) ? IS_INLINED : 0);
}

static uint32_t known_frame(struct names *names, const struct catalog *catalog, uint32_t frame,
			    bool in_kernel)
{
	size_t at = 2 * (size_t)frame + in_kernel;

	vec_extend(&names->by_frame, at + 1);
	if (!names->by_frame.items[at])
		names->by_frame.items[at] = add_frame(names, catalog, frame, in_kernel);
	return names->by_frame.items[at];
}

uint32_t names__add_frame(struct names *names, const struct catalog *catalog, uint32_t frame,
			  bool in_kernel)
{
	return known_frame(names, catalog, frame, in_kernel) & ~IS_INLINED;
}

uint32_t names__add_leaf(struct names *names, const struct catalog *catalog, uint32_t stack,
			 bool in_kernel)
{
	uint32_t id = known_frame(names, catalog, catalog__stack(catalog, stack).frame, in_kernel);

	if (!(id & IS_INLINED))
		return id;
	struct named_frame named = names__frame(names, id & ~IS_INLINED);
	uint32_t real = real_frame(catalog, stack);

	named.holder =
		names__frame(names, names__add_frame(names, catalog, real, in_kernel)).function;
	return intern__add(&names->frames, &named);
}

uint32_t names__add_truncation(struct names *names, enum stack_end end)
{
	struct function mark = { names__add_text(names, "[truncated]"), .look = LOOK_TRUNCATED };
	uint32_t id = intern__add(&names->functions, &mark);

	return intern__add(
		&names->frames,
		&(struct named_frame){ id, id, .end = names->options.addresses ? end : 0 });
}

static void adopt_text(struct names *names, const struct names *from, uint32_t *text)
{
	*text = names__add_text(names, names__text(from, *text));
}

static void adopt_function(struct names *names, const struct names *from, uint32_t *id)
{
	struct function function = names__function(from, *id);
	struct dso dso = names__dso(from, function.dso);

	adopt_text(names, from, &dso.name);
	adopt_text(names, from, &dso.path);
	adopt_text(names, from, &function.name);
	adopt_text(names, from, &function.object);
	adopt_text(names, from, &function.symbol);
	function.dso = intern__add(&names->dsos, &dso);
	*id = intern__add(&names->functions, &function);
}

uint32_t names__adopt(struct names *names, const struct names *from, uint32_t id)
{
	struct named_frame frame = names__frame(from, id);

	adopt_function(names, from, &frame.function);
	adopt_function(names, from, &frame.holder);
	adopt_text(names, from, &frame.file);
	return intern__add(&names->frames, &frame);
}

void names__set_symbol(struct names *names, uint32_t id, const char *symbol, uint64_t start)
{
	struct function *function = (struct function *)names->functions.items + id;

	function->name = add_readable(names, symbol);
	function->look &= ~LOOK_UNNAMED;
	function->start = start;
	function->symbol = names__add_text(names, symbol);
	function->miss = MISS_NONE;
}
