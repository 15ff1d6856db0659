#include "check.h"
#include "system/kallsyms.h"

#define TEXT 0xffffffff81000000
#define MODULE 0xffffffffc0000000

static struct kallsyms *read_from(const char *symbols, const char *modules)
{
	AUTO(fclose) FILE *symbol_file = fmemopen((char *)symbols, strlen(symbols), "r");
	AUTO(fclose) FILE *module_file = fmemopen((char *)modules, strlen(modules), "r");

	return kallsyms__read(symbol_file, module_file);
}

static const char *name_at(const struct kallsyms *table, uint64_t address)
{
	return kallsyms__find(table, address).name ?: "";
}

static void unsorted_symbols_end_where_their_object_does(void **state)
{
	AUTO(kallsyms__free)
	struct kallsyms *table = read_from("ffffffffc0000100 t last\t[disk]\n"
					   "ffffffff81000200 T _etext\n"
					   "ffffffff81000100 t __local_alias\n"
					   "ffffffff81000180 T __pi___thunk\n"
					   "ffffffff81000180 T ___thunk\n"
					   "ffffffff81000100 T second\n"
					   "ffffffffc0000000 t probe\t[disk]\n"
					   "ffffffff81000000 T _stext\n"
					   "ffffffff81000000 T first\n",
					   "disk 65536 0 - Live 0xffffffffc0000000\n");

	assert_string_equal(name_at(table, TEXT - 1), "");
	assert_string_equal(name_at(table, TEXT + 0xff), "first");
	assert_string_equal(name_at(table, TEXT + 0x100), "second");
	assert_string_equal(name_at(table, TEXT + 0x180), "___thunk");
	assert_string_equal(name_at(table, TEXT + 0x200), "");
	assert_string_equal(name_at(table, MODULE + 0x180), "last");
	assert_string_equal(kallsyms__find(table, MODULE).module, "disk");
	/* The module's size takes in its data, which lies elsewhere. */
	assert_string_equal(name_at(table, MODULE + 0x1000), "");
	assert_true(kallsyms__is_core(table, TEXT) && !kallsyms__is_core(table, MODULE));
}

static void zeros_name_nothing(void **state)
{
	AUTO(kallsyms__free) struct kallsyms *table = read_from("0000000000000000 T first\n", "\n");

	assert_true(kallsyms__is_hidden(table));
	assert_string_equal(name_at(table, TEXT), "");
}

static void compression_changes_no_name(void **state)
{
	AUTO(free) char *text = NULL;
	size_t size, count = 20000;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < count; i++)
		fprintf(out, "%lx t function_%zu\n", TEXT + 16 * i, i);
	fclose(out);
	AUTO(kallsyms__free) struct kallsyms *table = read_from(text, "\n");

	for (size_t i = 0; i < count; i += 7) {
		AUTO(free) char *name = xasprintf("function_%zu", i);

		kallsyms__compress(table);
		assert_string_equal(name_at(table, TEXT + 16 * i), name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unsorted_symbols_end_where_their_object_does),
		cmocka_unit_test(zeros_name_nothing),
		cmocka_unit_test(compression_changes_no_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
