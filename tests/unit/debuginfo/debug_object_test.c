#include "debuginfo/debug_object.h"

#include <fcntl.h>
#include <unistd.h>

#include "recording/tape.h"

#define FIXTURES "build/unit/debuginfo/fixtures/"
#define IN_TEXT 16 /* from _stext */

static const struct build_id right_id = { 2, { 1, 2 } }, wrong_id = { 2, { 1, 3 } }, no_id;

struct query {
	enum dso_kind kind;
	const char *file;
	struct build_id build_id;
	const char *symbol; /* NULL for an unnamed frame */
	uint64_t start, offset;
};

/* The name found for an unnamed frame, then `function:line` for each place. */
static char *describe(struct query query)
{
	AUTO(free) char *path = realpath(query.file, NULL) ?: xstrdup(query.file);
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	bool is_kernel = query.kind == DSO_KERNEL;
	AUTO(finder__free)
	struct finder *finder = finder__new(&(struct search_options){ .vmlinux = path });
	struct debug_context context = { finder, catalog, .dwarf_budget = MIB };
	struct dso dso = { .path = catalog__add_string(catalog,
						       is_kernel ? "[kernel.kallsyms]" : path),
			   .build_id = query.build_id,
			   .kind = query.kind };
	struct frame frame = { catalog__add_dso(catalog, &dso), .offset = query.offset,
			       .miss = MISS_NO_SYMBOL };
	struct debug_object *object = debug_object__new(&context, frame.dso);
	struct image_symbol symbol;
	struct source_frames sources;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (query.symbol)
		frame.symbol = catalog__add_symbol(
			catalog,
			&(struct symbol){ frame.dso, catalog__add_string(catalog, query.symbol),
					  query.start });
	else if (debug_object__name(object, &frame, &symbol))
		fprintf(out, "%s@%d ", symbol.name, (int)symbol.start_off);
	if (debug_object__source_frames(object, &frame, &sources))
		for (size_t i = 0; i < sources.count; i++)
			fprintf(out, "%s:%u ", sources.items[i].function ?: "",
				sources.items[i].line);
	fclose(out);
	debug_object__free(object);
	mapped_parts__clear(&context.mapped);
	return text;
}

static void assert_found(struct query query, const char *expected)
{
	struct diversion warnings = divert(STDERR_FILENO);
	AUTO(free) char *found = describe(query);

	free(diversion__end(&warnings));
	assert_string_equal(found, expected);
}

static void kernel_offsets_count_from_stext(void **state)
{
	struct query query = { DSO_KERNEL, FIXTURES "vmlinux", right_id, NULL, 0, IN_TEXT + 1 };

	assert_found(query, "in_text@16 poke:6 in_text:18 ");
	query.offset = IN_TEXT - 1;
	AUTO(free) char *in_padding = describe(query);

	assert_null(strchr(in_padding, '@'));
	query.offset = IN_TEXT;
	query.build_id = wrong_id;
	assert_found(query, "");
}

static void a_kernel_without_a_build_id_must_agree_with_the_recorded_symbol(void **state)
{
	struct query query = { DSO_KERNEL, FIXTURES "vmlinux", no_id, "in_text", IN_TEXT, IN_TEXT };

	assert_found(query, "poke:6 in_text:18 ");
	query.symbol = "in_init";
	assert_found(query, "");
	query.symbol = NULL;
	assert_found(query, "");
}

static void a_module_is_placed_by_its_functions_names(void **state)
{
	struct query query = {
		DSO_MODULE, FIXTURES "module.ko", right_id, "in_text", 0x5000, 0x5001
	};

	assert_found(query, "poke:6 in_text:18 ");
	query.symbol = "in_init";
	assert_found(query, "in_init:24 ");
	query.symbol = "_stext";
	query.offset = query.start + IN_TEXT;
	assert_found(query, "");
	query.symbol = NULL;
	assert_found(query, "");
}

/* The sanitizers are the judges; the count shows that the damage reaches what is read. */
static void damaged_files_are_survived(void **state)
{
	static const struct query queries[] = {
		{ DSO_KERNEL, FIXTURES "vmlinux", { 0 }, "in_text", IN_TEXT, IN_TEXT },
		{ DSO_MODULE, FIXTURES "module.ko", { 0 }, "in_text" },
		{ DSO_FILE, FIXTURES "dwarf4.so", { 0 }, "in_text", 0x1010, 0x1010 },
	};
	struct diversion warnings = divert(STDERR_FILENO);
	unsigned seed = 1, intact = 0, changed = 0;

	for (int round = 0; round < 3000; round++) {
		struct query query = queries[round % ARRAY_SIZE(queries)];
		AUTO(close) int original = open(query.file, O_RDONLY);
		struct bytes bytes = file_contents(original);

		/* The DWARF, the symbols and the section headers are at the end. */
		for (int i = 0; i < 4; i++)
			bytes.items[bytes.count - 1 - rand_r(&seed) % min_u64(bytes.count, 2500)] =
				rand_r(&seed);
		AUTO(close) int damaged = file_holding(bytes.items, bytes.count);
		AUTO(free) char *path = xasprintf("/proc/self/fd/%d", damaged);

		query.file = path;
		AUTO(free) char *found = describe(query);

		*(strcmp(found, "poke:6 in_text:18 ") ? &changed : &intact) += 1;
		free(bytes.items);
	}
	free(diversion__end(&warnings));
	assert_true(intact > 300 && changed > 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kernel_offsets_count_from_stext),
		cmocka_unit_test(a_kernel_without_a_build_id_must_agree_with_the_recorded_symbol),
		cmocka_unit_test(a_module_is_placed_by_its_functions_names),
		cmocka_unit_test(damaged_files_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
