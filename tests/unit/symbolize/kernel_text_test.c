#include "check.h"
#include "symbolize/kernel_text.h"

static void change(struct kernel_text *text, uint64_t time_ns, uint64_t start, const char *name,
		   bool added)
{
	kernel_text__change_code(text, time_ns, &(struct generated_code){ start, 16, "bpf", name },
				 added);
}

static const char *name_at(const struct kernel_text *text, uint64_t time_ns, uint64_t address)
{
	const struct generated_code *code = kernel_text__find(text, time_ns, address);

	return code ? code->name : "";
}

static void an_address_has_the_name_of_its_time(void **state)
{
	AUTO(kernel_text__free) struct kernel_text *text = kernel_text__new();

	change(text, 30, 108, "second", true);
	change(text, 20, 100, "first", false);
	change(text, 10, 100, "first", true);
	assert_string_equal(name_at(text, 5, 110), "");
	assert_string_equal(name_at(text, 15, 110), "first");
	assert_string_equal(name_at(text, 25, 110), "");
	assert_string_equal(name_at(text, 35, 110), "second");
	assert_string_equal(name_at(text, 35, 124), "");
	change(text, 0, 200, "", true);
	change(text, 20, 200, "early", false);
	assert_string_equal(name_at(text, 15, 200), "early");
	assert_true(!kernel_text__version(text, 25) && kernel_text__version(text, 35));
}

static void kallsyms_holds_until_its_function_leaves(void **state)
{
	AUTO(kernel_text__free) struct kernel_text *text = kernel_text__new();

	change(text, 20, 100, "old", false);
	assert_true(kernel_text__confirms(text, 15, 22, "old", 110));
	assert_false(kernel_text__confirms(text, 25, 22, "old", 110));
	assert_false(kernel_text__confirms(text, 15, 22, "successor", 110));
	/* A consumer that lags has already heard of the successor. */
	change(text, 30, 100, "successor", true);
	assert_true(kernel_text__confirms(text, 15, 10, "old", 110));
	kernel_text__forget_code(text);
	assert_false(kernel_text__confirms(text, 15, 22, "elsewhere", 500));
}

static void lasting_code_survives_a_long_churn(void **state)
{
	AUTO(kernel_text__free) struct kernel_text *text = kernel_text__new();

	change(text, 1, 100, "lasting", true);
	change(text, 2, 200, "brief", true);
	change(text, 3, 200, "brief", false);
	for (uint64_t time_ns = 10; time_ns < 30000; time_ns++)
		change(text, time_ns, 300, "churn", time_ns % 2);
	assert_string_equal(name_at(text, 30000, 100), "lasting");
	assert_string_equal(name_at(text, 30000, 200), "");
}

static void a_missed_module_change_may_have_been_any(void **state)
{
	AUTO(kernel_text__free) struct kernel_text *text = kernel_text__new();

	kernel_text__change_module(text, 10, "disk");
	assert_true(kernel_text__module_changed(text, "disk", 5, 15));
	assert_false(kernel_text__module_changed(text, "net", 5, 15));
	assert_false(kernel_text__module_changed(text, NULL, 11, 15));
	kernel_text__change_module(text, 20, NULL);
	assert_true(kernel_text__module_changed(text, "net", 11, 15));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_has_the_name_of_its_time),
		cmocka_unit_test(kallsyms_holds_until_its_function_leaves),
		cmocka_unit_test(lasting_code_survives_a_long_churn),
		cmocka_unit_test(a_missed_module_change_may_have_been_any),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
