#include "capture/hazards.h"

#include "base/util.h"
#include "check.h"

static void the_real_version_decides(void **state)
{
	static const struct {
		const char *release, *version, *signature;
		enum usercopy_fix fix;
	} kernels[] = {
		{ "5.18.19", "#1 SMP", "", USERCOPY_OLDER },
		{ "5.19.0", "#1 SMP", "", USERCOPY_UNFIXED },
		{ "6.0.19", "#1 SMP", "", USERCOPY_UNFIXED },
		{ "6.1.35", "#1 SMP", "", USERCOPY_UNFIXED },
		{ "6.1.36", "#1 SMP", "", USERCOPY_FIXED },
		{ "6.2.16", "#1 SMP", "", USERCOPY_UNFIXED },
		{ "6.3.9", "#1 SMP", "", USERCOPY_UNFIXED },
		{ "6.3.10", "#1 SMP", "", USERCOPY_FIXED },
		{ "6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)", "", USERCOPY_UNFIXED },
		{ "6.1.0-10-amd64", "#1 SMP Debian 6.1.38-2 (2023-07-27)", "", USERCOPY_FIXED },
		{ "6.1.0-1035-oem", "#35-Ubuntu SMP", "Ubuntu 6.1.0-1035.35-oem 6.1.75\n",
		  USERCOPY_FIXED },
		{ "5.19.0-50-generic", "#50-Ubuntu SMP", "Ubuntu 5.19.0-50.50-generic 5.19.17\n",
		  USERCOPY_UNFIXED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		assert_int_equal(hazards__usercopy_fix(kernels[i].release, kernels[i].version,
						       kernels[i].signature),
				 kernels[i].fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_real_version_decides) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
