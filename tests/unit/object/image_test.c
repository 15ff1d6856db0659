/* Names, checked against binutils. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "object/fixture.h"
#include "unwind/rules.h"

static const char *const PROGRAMS[] = {
	"program-pie",	    "program-no-pie", "program-now",	    "program-ibt",
	"program-lld",	    "program-m32",    "program-m32-no-pie", "program-m32-ibt",
	"program-lld-ibt",  "program-static", "program-static-pie", "program-mold",
	"program-mold-now",
};

static void names_functions_in_every_layout(void **state)
{
	static const char *const functions[] = { "main", "far_away", "implementation", "_start" };

	for (size_t i = 0; i < ARRAY_SIZE(PROGRAMS); i++) {
		AUTO(image__free) struct image *image = fixture_image(PROGRAMS[i]);

		for (size_t j = 0; j < ARRAY_SIZE(functions); j++) {
			uint64_t file_off = fixture_offset(PROGRAMS[i], functions[j]);
			struct image_symbol symbol;

			assert_true(image__find_symbol(image, file_off + 2, &symbol));
			assert_string_equal(symbol.name, functions[j]);
			assert_int_equal(symbol.start_off, file_off);
		}
		assert_string_equal(fixture_name_at(image, 0), "");
		assert_string_equal(fixture_name_at(image, UINT64_MAX), "");
	}
}

/* main's direct calls are known from its source, whatever objdump makes of the stubs. */
static void names_plt_stubs(void **state)
{
	static const char *const called[] = { "tiny@plt", "after_hidden@plt", "chosen@plt" };

	for (size_t i = 0; i < ARRAY_SIZE(PROGRAMS); i++) {
		AUTO(image__free) struct image *image = fixture_image(PROGRAMS[i]);
		FILE *calls = fixture_tool(
			PROGRAMS[i], "objdump -F --disassemble=main \"$F\" | grep -v pc_thunk | "
				     "sed -n 's/.*call  *[0-9a-f].*Offset: \\(.*\\))$/\\1/p'");
		char line[64];

		for (size_t j = 0; j < ARRAY_SIZE(called); j++) {
			assert_non_null(fgets(line, sizeof(line), calls));
			uint64_t stub = strtoull(line, NULL, 16);

			if (j < 2 && strstr(PROGRAMS[i], "static"))
				continue;
			assert_string_equal(fixture_name_at(image, stub), called[j]);
			assert_string_equal(fixture_name_at(image, stub + 5), called[j]);
		}
		pclose(calls);
	}
}

static void names_lazy_stubs_but_not_the_plt_header(void **state)
{
	AUTO(image__free) struct image *image = fixture_image("program-ibt");
	uint64_t plt = fixture_number("program-ibt",
				      "objdump -h \"$F\" | awk '$2 == \".plt\" { print $6 }'");

	assert_string_equal(fixture_name_at(image, plt), "");
	assert_non_null(strstr(fixture_name_at(image, plt + 16), "@plt"));
}

static void stripped_code_stays_unnamed(void **state)
{
	AUTO(image__free) struct image *image = fixture_image("stripped.so");
	uint64_t hidden = fixture_offset("libtiny64.so", "hidden");
	uint64_t after = fixture_offset("libtiny64.so", "after_hidden");

	assert_string_equal(fixture_name_at(image, hidden - 1), "tiny");
	assert_true(hidden < after);
	for (uint64_t at = hidden; at < after; at++)
		assert_string_equal(fixture_name_at(image, at), "");
	assert_string_equal(fixture_name_at(image, after), "after_hidden");
}

static void reads_local_names_from_gnu_debugdata(void **state)
{
	AUTO(image__free) struct image *mini = fixture_image("mini.so");
	AUTO(image__free) struct image *bomb = fixture_image("mini-bomb.so");
	uint64_t hidden = fixture_offset("libtiny64.so", "hidden");

	assert_string_equal(fixture_name_at(mini, hidden), "hidden");
	assert_string_equal(fixture_name_at(bomb, hidden), "");
	assert_string_equal(fixture_name_at(bomb, hidden - 1), "tiny");
}

static void sizeless_function_ends_at_its_last_return(void **state)
{
	AUTO(image__free) struct image *image = fixture_image("stripped.so");
	uint64_t start = fixture_offset("libtiny64.so", "sizeless");

	assert_string_equal(fixture_name_at(image, start + 6), "");
	assert_string_equal(fixture_name_at(image, start + 5), "sizeless");
	assert_string_equal(fixture_name_at(image, start), "sizeless");
}

static void vdso_export_names_the_code_it_jumps_to(void **state)
{
	AUTO(image__free) struct image *image = fixture_image("stripped.so");
	uint64_t body = fixture_offset("libtiny64.so", "body");

	assert_string_equal(fixture_name_at(image, body), "__vdso_wrapper");
	assert_string_equal(fixture_name_at(image, body + 1), "");
}

static void check_aliases(struct image *image)
{
	uint64_t old_api = fixture_offset("libtiny64.so", "after_hidden");

	while (!strcmp(fixture_name_at(image, old_api), "after_hidden"))
		old_api++;
	assert_string_equal(fixture_name_at(image, old_api), "the_global");
	while (!strcmp(fixture_name_at(image, old_api), "the_global"))
		old_api++;
	assert_string_equal(fixture_name_at(image, old_api), "old_api");
}

static void prefers_the_current_global_alias(void **state)
{
	AUTO(image__free) struct image *full = fixture_image("libtiny64.so");
	AUTO(image__free) struct image *stripped = fixture_image("stripped.so");

	check_aliases(full);
	check_aliases(stripped);
}

static void prefers_the_public_names_of_libc(void **state)
{
	static const char *const names[] = { "malloc", "free", "read", "write", "puts", "lseek" };
	const char *libc = "/lib/x86_64-linux-gnu/libc.so.6";
	AUTO(image__free) struct image *image = fixture_image(libc);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(free) char *command = xasprintf("nm -D \"$F\" | grep ' %s@@'", names[i]);

		assert_string_equal(fixture_name_at(image, fixture_number(libc, command)),
				    names[i]);
	}
}

static void works_without_section_headers(void **state)
{
	size_t size;
	AUTO(free) uint8_t *bytes = fixture_bytes("stripped.so", &size);
	AUTO(image__free) struct image *image = NULL;

	((Elf64_Ehdr *)bytes)->e_shoff = 0;
	assert_int_equal(image__from_memory(bytes, size, &image), 0);
	memset(bytes, 0, size);
	check_aliases(image);
	struct frame_rule rule =
		rules__derive(NULL, image, fixture_offset("libtiny64.so", "hidden"), false);

	assert_int_equal(rule.kind, RULE_SIMPLE);
	assert_int_equal(rule.flags, 0);
}

static void other_machines_have_symbols_only(void **state)
{
	size_t size;
	AUTO(free) uint8_t *bytes = fixture_bytes("stripped.so", &size);
	AUTO(image__free) struct image *image = NULL;
	uint64_t tiny = fixture_offset("libtiny64.so", "tiny");

	((Elf64_Ehdr *)bytes)->e_machine = EM_AARCH64;
	assert_int_equal(image__from_memory(bytes, size, &image), 0);
	assert_string_equal(fixture_name_at(image, tiny), "tiny");
	assert_int_equal(rules__derive(NULL, image, tiny, false).kind, RULE_NONE);
}

static void reads_build_ids_of_any_length(void **state)
{
	AUTO(image__free) struct image *eight = fixture_image("program-pie");
	AUTO(image__free) struct image *sixteen = fixture_image("program-now");
	AUTO(image__free) struct image *none = fixture_image("program-no-pie");
	const uint8_t *bytes;

	assert_int_equal(image__build_id(eight, &bytes), 8);
	assert_memory_equal(bytes, "\x01\x23\x45\x67\x89\xab\xcd\xef", 8);
	assert_int_equal(image__build_id(sixteen, &bytes), 16);
	assert_int_equal(image__build_id(none, &bytes), 0);
}

static void assert_same_place(const struct image *plain, const struct image *compressed,
			      uint64_t file_off, size_t *named)
{
	struct frame_rule rules[] = { rules__derive(NULL, plain, file_off, false),
				      rules__derive(NULL, compressed, file_off, false) };
	struct image_symbol symbols[2];
	bool has_name = image__find_symbol(plain, file_off, &symbols[0]);

	assert_int_equal(rules[0].kind, rules[1].kind);
	assert_int_equal(rules[0].cfa_offset, rules[1].cfa_offset);
	assert_memory_equal(rules[0].saved, rules[1].saved, sizeof(rules[0].saved));
	assert_int_equal(image__find_symbol(compressed, file_off, &symbols[1]), has_name);
	if (!has_name)
		return;
	AUTO(free) char *expected = image_symbol__full_name(&symbols[0]);
	AUTO(free) char *found = image_symbol__full_name(&symbols[1]);

	assert_string_equal(found, expected);
	++*named;
}

/* Every place is looked up with nothing unpacked. */
static void compression_changes_no_name_or_rule(void **state)
{
	const char *library = "/usr/lib/x86_64-linux-gnu/libstdc++.so.6";
	AUTO(image__free) struct image *plain = fixture_image(library);
	AUTO(image__free) struct image *compressed = fixture_image(library);
	size_t named = 0;

	for (uint64_t file_off = 0; file_off < 2 * MIB; file_off += 61) {
		image__compress(compressed);
		assert_same_place(plain, compressed, file_off, &named);
	}
	assert_true(named > 5000);
	assert_true(image__memory(compressed) + 300 * KIB < image__memory(plain));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_functions_in_every_layout),
		cmocka_unit_test(names_plt_stubs),
		cmocka_unit_test(names_lazy_stubs_but_not_the_plt_header),
		cmocka_unit_test(stripped_code_stays_unnamed),
		cmocka_unit_test(reads_local_names_from_gnu_debugdata),
		cmocka_unit_test(sizeless_function_ends_at_its_last_return),
		cmocka_unit_test(vdso_export_names_the_code_it_jumps_to),
		cmocka_unit_test(prefers_the_current_global_alias),
		cmocka_unit_test(prefers_the_public_names_of_libc),
		cmocka_unit_test(works_without_section_headers),
		cmocka_unit_test(other_machines_have_symbols_only),
		cmocka_unit_test(reads_build_ids_of_any_length),
		cmocka_unit_test(compression_changes_no_name_or_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
