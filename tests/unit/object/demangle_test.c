#include "object/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "object/fixture.h"

static void check(const char *name, const char *expected)
{
	AUTO(free) char *readable = demangle(name);

	assert_string_equal(readable ?: "(unchanged)", expected ?: "(unchanged)");
}

static void leaves_c_names(void **state)
{
	static const char *const names[] = {
		"f", "g", "i", "", "_", "_Z", "_R", "_Read", "f.cold"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check(names[i], NULL);
}

static void reads_cxx(void **state)
{
	check("_ZN2ns6Widget4drawEii", "ns::Widget::draw");
	check("_Z3maxIiET_S0_S0_", "max<int>");
	check("_Z4workv.cold", "work [clone .cold]");
	check("_Z4workv.isra.0.cold", "work [clone .isra.0.cold]");
	check("_Z4workv.llvm.123.cold", "work [clone .cold]");
	check("_Znwm@plt", "operator new@plt");
}

static void reads_both_rust_manglings(void **state)
{
	check("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	check("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write");
	check("_ZN13_$LT$a..B$GT$3run17h0123456789abcdefE.cold", "<a::B>::run [clone .cold]");
	check("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
}

static void agrees_with_cxxfilt(void **state)
{
	FILE *pairs = fixture_tool("/usr/lib/x86_64-linux-gnu/libstdc++.so.6",
				   "nm -Dj --without-symbol-versions \"$F\" | grep ^_Z | "
				   "sed 'p; s/^/ /' | sed '1~2s/^/x/' | c++filt -pi");
	char mangled[4096], expected[16384];
	size_t count = 0;

	for (; fscanf(pairs, " x%4095s %16383[^\n]", mangled, expected) == 2; count++)
		check(mangled, strcmp(mangled, expected) ? expected : NULL);
	pclose(pairs);
	assert_true(count > 1000);
}

/* Each level names the one before it twice, so the whole stands for 2^34 nodes. */
static void refuses_exponential_names(void **state)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char name[1024] = "_Z1fI1AIiE", *end = name + strlen(name);

	for (int i = 1; i < 35; i++)
		end += sprintf(end, "S0_IS%c_S%c_E", digits[i], digits[i]);
	memcpy(end, "Evv", 4);
	check(name, NULL);

	/* The same inside a pack expansion, which is searched before anything is printed. */
	end = name + sprintf(name, "_Z1fIDp1BI1AIiE");
	for (int i = 2; i < 35; i++)
		end += sprintf(end, "S1_IS%c_S%c_E", digits[i], digits[i]);
	memcpy(end, "EEvv", 5);
	check(name, NULL);
}

static void refuses_deep_names(void **state)
{
	for (size_t depth = 4000; depth <= 400000; depth *= 100) {
		AUTO(free) char *pointers = xcalloc(depth + 1, 1);

		memset(pointers, 'P', depth);
		AUTO(free) char *cxx = xasprintf("_Z1fI%siEvv", pointers);
		AUTO(free) char *rust = xasprintf("_RINvC1a1f%shE", pointers);

		check(cxx, NULL);
		check(rust, NULL);
	}
	check("_RINvC1a1fTB7_B7_EE", NULL); /* a tuple that holds itself */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(leaves_c_names),
		cmocka_unit_test(reads_cxx),
		cmocka_unit_test(reads_both_rust_manglings),
		cmocka_unit_test(agrees_with_cxxfilt),
		cmocka_unit_test(refuses_exponential_names),
		cmocka_unit_test(refuses_deep_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
