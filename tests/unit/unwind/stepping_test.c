/* Every instruction of real programs must unwind to exactly the calls that led to it. */
#include <stdlib.h>
#include <string.h>

#include "object/fixture.h"
#include "unwind/stepper.h"

static struct step_totals step_fixture(const char *name, const char *const *excused)
{
	char *argv[] = { fixture_path(name), NULL };
	struct step_totals totals;
	bool traced = step_through(argv, excused, &totals);

	free(argv[0]);
	if (!traced) {
		print_message("skipped: ptrace is not permitted\n");
		skip();
	}
	print_message("%s: %zu steps\n", name, totals.steps);
	assert_true(totals.steps > 1000);
	assert_int_equal(totals.wrong, 0);
	/*
	 * Some of 32-bit glibc's string functions have incorrect rules, and without any rules a few
	 * instructions of a realigned frame lose the caller's frame pointer. So do a few of musl's
	 * clone and vfork. These only cut a stack.
	 */
	bool may_cut = strstr(name, "m32") || strstr(name, "no-tables") || strstr(name, "musl");

	assert_in_range(totals.truncated, 0, may_cut ? totals.steps / 200 : 0);
	return totals;
}

static void chain(void **state)
{
	/* The 32-bit _start calls a label inside itself. */
	static const char *const excused[] = { "_start", NULL };
	struct step_totals totals = step_fixture(*state, strstr(*state, "m32") ? excused : NULL);

	assert_true(totals.deepest > 1000);
	assert_int_equal(totals.signals, 2);
	assert_int_equal(totals.tasks, 3);
	assert_true(totals.named_in_vdso > 0);
}

static void exceptions_and_longjmp(void **state)
{
	/* These have begun to replace their own callers with those of the place they jump to. */
	static const char *const excused[] = {
		"uw_install_context_1", "_Unwind_DebugHook", "_Unwind_RaiseException",
		"_Unwind_Resume",	"__longjmp",	     NULL
	};

	step_fixture("jumps", excused);
}

static void openssl_assembly(void **state)
{
	step_fixture("crypto", NULL);
}

#define CHAIN(variant)                                                \
	{                                                             \
		"chain-" variant, chain, NULL, NULL, "chain-" variant \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CHAIN("pie"),
		CHAIN("lld"),
		CHAIN("static"),
		CHAIN("static-pie"),
		CHAIN("no-tables"),
		CHAIN("mold"),
		CHAIN("debug-frame"),
		CHAIN("musl"),
		CHAIN("m32"),
		CHAIN("m32-static"),
		cmocka_unit_test(exceptions_and_longjmp),
		cmocka_unit_test(openssl_assembly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
