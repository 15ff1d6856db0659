#include "profile/same_names.h"

#include "object/demangle.h"
#include "profile/stable_names.h"

struct named_function {
	const char *object, *name, *symbol;
	const struct build_id *build;
	uint64_t start;
	uint32_t id;
	bool is_language, is_tail_call;
	char *label; /* or NULL */
};

/* Go gives a function and its ABI wrapper one name. Only its generics, `F[...]`, truly collide. */
static bool is_unique_go_name(const char *symbol)
{
	if (symbol[0] == '_' || !strchr(symbol, '.') || strchr(symbol, '['))
		return false;
	AUTO(free) char *stem = stable_function_name(symbol);

	return strchr(stem, '.');
}

/* One function may have several starts in generated code, stubs and wrappers. */
static bool has_one_start(const struct dso *dso, const char *symbol)
{
	if (dso->kind == DSO_LANGUAGE)
		return true;
	return *symbol && dso->kind != DSO_VDSO && !strstr(symbol, "@plt") &&
	       !is_unique_go_name(symbol);
}

static int compare_builds(const struct named_function *a, const struct named_function *b)
{
	return memcmp(a->build, b->build, sizeof(*a->build));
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

	return compare_labels(a, b) ?: compare_builds(a, b) ?: compare_u64(a->start, b->start);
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
			collides |= !compare_builds(&functions[end], &functions[end - 1]) &&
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

static void label_by_source(struct named_function *function, const char *file)
{
	free(function->label);
	function->label = xasprintf("%s [%s:%u]", function->name, file,
				    language_start__line(function->start));
}

static void add_paths(struct named_function *run, size_t count)
{
	for (size_t i = 0; i < count; i++)
		label_by_source(&run[i], run[i].symbol);
}

static void add_files(struct named_function *run, size_t count)
{
	for (size_t i = 0; i < count; i++)
		label_by_source(&run[i], basename(run[i].symbol));
	for_each_collision(run, count, add_paths);
}

static void add_parameters(struct named_function *run, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *signature = demangle_with_parameters(run[i].symbol);

		if (signature)
			run[i].label = xasprintf("%s%s", signature,
						 run[i].is_tail_call ? TAIL_CALL_MARK : "");
	}
	for_each_collision(run, count, add_starts);
}

static void tell_apart(struct named_function *run, size_t count)
{
	(run->is_language ? add_files : add_parameters)(run, count);
}

static void label_functions(struct names *names)
{
	AUTO(free) uint8_t *uses = xcalloc(names->texts.texts.count, 1); /* by name, up to 2 */
	VEC(struct named_function) functions = { 0 };

	for (uint32_t id = 0; id < names->functions.count; id++) {
		uint8_t *count = &uses[names__function(names, id).name];

		*count += *count < 2;
	}
	for (uint32_t id = 0; id < names->functions.count; id++) {
		struct function function = names__function(names, id);
		const struct dso *dso = intern__item(&names->dsos, function.dso);
		const char *symbol = names__text(names, function.symbol);

		if (uses[function.name] > 1 && has_one_start(dso, symbol))
			vec_push(&functions,
				 (struct named_function){ names__text(names, function.object),
							  names__text(names, function.name), symbol,
							  &dso->build_id, function.start, id,
							  dso->kind == DSO_LANGUAGE,
							  function.tail_call });
	}
	for_each_collision(functions.items, functions.count, tell_apart);
	vec_for_each(function, &functions) {
		if (!function->label)
			continue;
		vec_extend(&names->labels, (size_t)function->id + 1);
		names->labels.items[function->id] = names__add_text(names, function->label);
		free(function->label);
	}
	vec_free(&functions);
}

struct named_file {
	const char *path;
	size_t length;
	uint32_t id;
};

static size_t common_ending(const struct named_file *a, const struct named_file *b)
{
	size_t count = 0;

	while (count < a->length && count < b->length &&
	       a->path[a->length - 1 - count] == b->path[b->length - 1 - count])
		count++;
	return count;
}

/* The start of a path and a slash come first, so that files of one name are neighbours. */
static int rank_before_ending(const struct named_file *file, size_t ending)
{
	if (ending == file->length)
		return 0;
	unsigned char byte = file->path[file->length - 1 - ending];

	return byte == '/' ? 1 : 2 + byte;
}

static int compare_backwards(const void *left, const void *right)
{
	size_t ending = common_ending(left, right);

	return rank_before_ending(left, ending) - rank_before_ending(right, ending);
}

/* The shortest end of the path, in whole parts, that the other path does not have. */
static const char *distinct_ending(const struct named_file *file, const struct named_file *other)
{
	if (strcmp(basename(file->path), basename(other->path)))
		return basename(file->path);
	size_t common = common_ending(file, other), rest = file->length - common;
	/* If the other path is an ending of this one, a slash before it is no difference. */
	const char *slash = memrchr(file->path, '/', rest - (rest && common == other->length));

	return slash ? slash + 1 : file->path;
}

static void label_files(struct names *names)
{
	AUTO(free) bool *is_listed = xcalloc(names->texts.texts.count, sizeof(*is_listed));
	VEC(struct named_file) files = { 0 };

	for (uint32_t id = 0; id < names->frames.count; id++) {
		uint32_t file = names__frame(names, id).file;
		const char *path = names__text(names, file);

		if (file && !is_listed[file])
			vec_push(&files, (struct named_file){ path, strlen(path), file });
		is_listed[file] = true;
	}
	vec_sort(&files, compare_backwards);
	for (size_t i = 0; i < files.count; i++) {
		const struct named_file *file = &files.items[i];
		const char *plain = basename(file->path);
		const char *before = i ? distinct_ending(file, file - 1) : plain;
		const char *after = i + 1 < files.count ? distinct_ending(file, file + 1) : plain;

		if (before == plain && after == plain)
			continue;
		vec_extend(&names->file_labels, (size_t)file->id + 1);
		names->file_labels.items[file->id] =
			names__add_text(names, before < after ? before : after);
	}
	vec_free(&files);
}

void same_names__label(struct names *names)
{
	label_functions(names);
	label_files(names);
}
