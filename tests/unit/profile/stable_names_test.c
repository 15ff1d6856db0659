#include "profile/stable_names.h"

#include "recording/tape.h"

static void check(char *(*stabilise)(const char *), const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *name = stabilise(cases[i][0]);

		assert_string_equal(name, cases[i][1] ?: cases[i][0]);
	}
}

static void a_compilers_copies_share_their_functions_name(void **state)
{
	static const char *const cases[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.12.isra.0.cold", "parse" },
		{ "parse.part.3", "parse" },
		{ "parse.llvm.8812736451", "parse" },
		{ "parse.lto_priv.0", "parse" },
		{ "a::b [clone .isra.0.cold]", "a::b" },
		{ "a::b [clone .part.1]@plt", "a::b@plt" },
		{ "JS:*hot /work/a/app.js:12:3", "JS:hot app.js" },
		{ "JS:^hot file:///my work/app.js:14:3", "JS:hot app.js" },
		{ "LazyCompile:~get size /a/app.js:2", "JS:get size app.js" },
		{ "JS:~ /a/app.js:1:1", "JS: app.js" },
		{ "JS:*emit node:events:464:44", "JS:emit node:events" },
		{ "py::Cart.total:/srv/a/cart.py", "py::Cart.total:cart.py" },
		{ "py::<module>:<string>" },
		{ "void A$$Lambda$14/0x0000000800c01000.run()", "void A$$Lambda.run()" },
		{ "main.part" },
		{ "main.run.func1.2" },
		{ "sha256" },
		{ ".cold" },
		{ ".isra.0" },
		{ "12" },
		{ "" },
	};

	check(stable_function_name, cases, ARRAY_SIZE(cases));
}

static void a_librarys_versions_share_a_name(void **state)
{
	static const char *const cases[][2] = {
		{ "libc.so.6", "libc.so" },
		{ "libz.so.1.2.13", "libz.so" },
		{ "libc-2.31.so", "libc.so" },
		{ "ld-linux-x86-64.so.2", "ld-linux-x86-64.so" },
		{ "libpython3.11.so.1.0", "libpython3.11.so" },
		{ "libz.so" },
		{ "lib.so1" },
		{ "python3.11" },
		{ "cc1" },
		{ ".so" },
		{ "" },
	};

	check(stable_object_name, cases, ARRAY_SIZE(cases));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_compilers_copies_share_their_functions_name),
		cmocka_unit_test(a_librarys_versions_share_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
