#include "capture/preemption.h"
#include "check.h"

static void the_mode_is_taken_from_the_surest_source(void **state)
{
	static const struct {
		const char *version;
		int mode;
		const char *command_line;
		bool preempts;
	} kernels[] = {
		{ "#1 SMP Debian 5.10.223-1", -1, "preempt=full", false },
		{ "#1 SMP PREEMPT Debian", -1, "preempt=none", true },
		{ "#1 SMP PREEMPT_RT Debian", -1, "", true },
		{ "#1 SMP PREEMPT_DYNAMIC Debian", 1, "", false },
		{ "#1 SMP PREEMPT_DYNAMIC Debian", 2, "", true },
		{ "#1 SMP PREEMPT_DYNAMIC Debian", 3, "preempt=none", true },
		{ "#1 SMP PREEMPT_DYNAMIC Debian", -1, "quiet preempt=voluntary", false },
		{ "#1 SMP PREEMPT_DYNAMIC Debian", -1, "quiet", true },
	};

	for (size_t i = 0; i < sizeof(kernels) / sizeof(kernels[0]); i++)
		assert_int_equal(preemption__follows_from(kernels[i].version, kernels[i].mode,
							  kernels[i].command_line),
				 kernels[i].preempts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_mode_is_taken_from_the_surest_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
