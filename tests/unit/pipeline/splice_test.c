/* Frames that a runtime adds: their order, and their way through a recording into the views. */
#include "cli/invoke.h"
#include "pipeline/worker.h"

static void add(struct splice *splice, size_t native, const char *name, uint32_t line)
{
	splice__add(splice, native, (struct frame_key){ 0 },
		    &(struct runtime_frame){ LANGUAGE_PYTHON, name, "/src/b.py", line });
}

static void add_script_frames(struct splice *splice)
{
	struct cursor section = sections__find(splice->input->sections, SECTION_GO + 1);

	add(splice, 0, "outer", 3);
	add(splice, 0, "inner", cursor__u64(&section));
	splice__use(splice, 0, NATIVE_MACHINERY);
}

static void a_runtimes_frames_travel_with_their_lines(void **state)
{
	static const uint32_t sections[] = { SECTION_GO, 8, 1, 0, SECTION_GO + 1, 8, 12, 0 };
	const struct runtime toy = { .add_frames = add_script_frames };
	const struct runtime *const runtimes[] = { &toy, NULL };
	const struct unwind_input input = { .sections = cursor__over(sections, sizeof(sections)) };
	struct tape tape;

	tape__start(&tape, 1);
	AUTO(worker__free) struct worker *worker = worker__new(tape.catalog, runtimes);
	struct event event = tape__sample(&tape, 10, "app", "app:f");

	event.sample.user_stack = worker__stack(worker, &(struct space){ 0 }, MISS_NO_MAPPING,
						&input, &event.sample.end);
	tape__put(&tape, event);
	tape__finish(&tape);
	assert_prints(tape.path, "export --format folded", "app;[truncated];outer;inner 1\n");
	assert_prints(tape.path, "export --format folded --frames all",
		      "app;[truncated];[unknown];outer;inner 1\n");
	assert_prints(tape.path, "export --format folded --frames native",
		      "app;[truncated];[unknown] 1\n");
	assert_prints(
		tape.path, "report -s dso,sym --format json",
		"{'samples': 1, 'rows': [{'dso': '[python]', 'sym': 'inner', 'samples': 1}]}\n");
	assert_prints(tape.path, "report -s sym,srcline --format json",
		      "{'samples': 1, 'rows': [{'sym': 'inner', 'srcline': 'b.py:12', 'file': "
		      "'/src/b.py', 'line': 12, 'samples': 1}], 'without_lines': []}\n");
	tape__release(&tape);
}

static const char *name_of(const struct catalog *catalog, uint32_t stack)
{
	struct frame frame = catalog__frame(catalog, catalog__stack(catalog, stack).frame);

	return frame.symbol ? catalog__string(catalog, catalog__symbol(catalog, frame.symbol).name)
			    : "native";
}

static void frames_go_on_their_native_ones_and_too_many_cut_the_outer_part(void **state)
{
	static const char *const expected[] = { "c", "native", "native", "b", "a", "native" };
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	static struct splice splice = { .native_count = 3 };
	size_t depth = 0;

	splice.catalog = catalog;
	add(&splice, 2, "a", 1);
	add(&splice, 0, "c", 1);
	add(&splice, 2, "b", 1);
	for (uint32_t stack = splice__finish(&splice, (uint32_t[3]){ 0 }); stack;
	     stack = catalog__stack(catalog, stack).callers)
		assert_string_equal(name_of(catalog, stack), expected[depth++]);
	assert_int_equal(depth, ARRAY_SIZE(expected));
	assert_int_equal(splice.end, STACK_WHOLE);
	for (size_t i = 0; i < STACK_MAX_FRAMES; i++)
		add(&splice, 1, "a", 1);
	uint32_t stack = splice__finish(&splice, (uint32_t[3]){ 0 });

	assert_string_equal(name_of(catalog, stack), "native");
	for (depth = 0; stack; stack = catalog__stack(catalog, stack).callers)
		depth++;
	assert_int_equal(depth, STACK_MAX_FRAMES);
	assert_int_equal(splice.end, STACK_TOO_DEEP);
	splice__release(&splice);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_runtimes_frames_travel_with_their_lines),
		cmocka_unit_test(frames_go_on_their_native_ones_and_too_many_cut_the_outer_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
