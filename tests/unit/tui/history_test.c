#include "recording/random_stream.h"
#include "tui/browser.h"
#include "tui/terminal.h"

#define NAMES 6
#define WINDOW_NS (10 * NS_PER_SEC)

static const struct source_info info = { .counters = { "cpu-clock", OFF_CPU_COUNTER },
					 .counter_count = 2 };

struct bench {
	struct tape tape; /* only for its catalog and its clock */
	struct history *history;
	struct browser browser;
};

static struct bench *bench__new(size_t memory_limit)
{
	struct bench *bench = xcalloc(1, sizeof(*bench));

	bench->tape = (struct tape){ .catalog = catalog__new(), .now_ns = TAPE_START_NS };
	bench->history = history__new(
		&(struct history_options){ &info, bench->tape.catalog, WINDOW_NS, memory_limit });
	history__advance(bench->history, TAPE_START_NS);
	bench->browser.code.lister =
		lister__new(NULL, (struct source_search){ 0 }, (struct listing_options){ 0 });
	return bench;
}

static void bench__free(struct bench *bench)
{
	struct lister *lister = bench->browser.code.lister;

	browser__release(&bench->browser);
	code_view__release(&bench->browser.code);
	assert_true(lister__free(lister));
	history__free(bench->history);
	catalog__free(bench->tape.catalog);
	free(bench);
}
DEFINE_AUTO(bench__free, struct bench)

static void put(struct bench *bench, struct event event)
{
	struct sink *sink = history__sink(bench->history);

	event.time_ns = bench->tape.now_ns;
	assert_int_equal(sink->event(sink, &event), 0);
}

static void sample(struct bench *bench, int32_t pid, const char *comm, const char *stack)
{
	put(bench, tape__sample(&bench->tape, pid, comm, stack));
}

static void pass(struct bench *bench, uint64_t ns)
{
	history__advance(bench->history, bench->tape.now_ns += ns);
}

static const struct table *press(struct bench *bench, const char *keys)
{
	browser__show(&bench->browser, history__snapshot(bench->history, NULL));
	for (; *keys; keys++)
		assert_true(browser__press(&bench->browser, *keys == '\n' ? PRESS_ENTER : *keys));
	return &bench->browser.table;
}

static void assert_rows(const struct table *table, const char *expected)
{
	static const char *const states[] = { "", " exited", " replaced" };
	char text[1024] = "";

	vec_for_each(item, table)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s %lu/%lu%s",
			 *text ? ", " : "", item->name, item->self.period, item->total.period,
			 states[item->state]);
	assert_string_equal(text, expected);
}

/* Counted the slow way, sample by sample. */
struct truth {
	uint64_t self[NAMES], total[NAMES], edges[NAMES][NAMES];
};

static void add_random_sample(struct bench *bench, uint64_t *seed, struct truth *truth)
{
	bool seen[NAMES] = { 0 }, edges[NAMES][NAMES] = { 0 };
	int name = -1;
	char stack[128] = "";

	for (int depth = random_next(seed) % 9; depth >= 0; depth--) {
		int caller = name;

		name = random_next(seed) % NAMES;
		snprintf(stack + strlen(stack), 16, "app:%c+%d;", 'A' + name, depth % 2);
		truth->total[name] += !seen[name];
		seen[name] = true;
		if (caller >= 0 && !edges[caller][name])
			truth->edges[caller][name] += edges[caller][name] = true;
	}
	truth->self[name] += name >= 0;
	sample(bench, 10 + random_next(seed) % 3, "app", stack);
}

static void figures_match_a_direct_count_through_catalog_resets(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * MIB);
	struct truth truth = { 0 };
	uint64_t seed = 7;

	for (int i = 0; i < 3000; i++) {
		add_random_sample(bench, &seed, &truth);
		if (i % 500 == 250)
			catalog__reset(bench->tape.catalog);
	}
	assert_int_equal(press(bench, "5")->count, NAMES);
	for (int focus = 0; focus < NAMES; focus++) {
		const struct table *table = press(bench, "5g");

		while (table->items[browser__level(&bench->browser)->cursor].name[0] != 'A' + focus)
			press(bench, "j");
		press(bench, "\n");
		assert_int_equal(table->count, 1 + 2 * NAMES);
		assert_int_equal(table->items[0].self.period, truth.self[focus]);
		assert_int_equal(table->items[0].total.period, truth.total[focus]);
		for (size_t i = 1; i < table->count; i++) {
			const struct item *item = &table->items[i];
			int other = item->name[0] - 'A';

			assert_int_equal(item->total.period, item->section == SECTION_CALLERS
								     ? truth.edges[other][focus]
								     : truth.edges[focus][other]);
		}
		press(bench, "h");
	}
}

static void start(struct bench *bench, int32_t pid, const char *comm)
{
	put(bench, (struct event){ EVENT_FORK, false, pid, pid, .fork = { 1, 1 } });
	put(bench, (struct event){ EVENT_EXEC, false, pid, pid, .exec = { comm, comm } });
}

static void each_program_keeps_its_own_row(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * MIB);

	start(bench, 10, "a");
	sample(bench, 10, "a", "a:f");
	put(bench, (struct event){ EVENT_EXIT, false, 10, 10 });
	sample(bench, 10, "a", "a:on_the_way_out");
	start(bench, 10, "b");
	sample(bench, 10, "b", "b:f");
	put(bench, (struct event){ EVENT_EXEC, false, 10, 10, .exec = { "c", "c" } });
	put(bench, (struct event){ EVENT_FORK, false, 10, 11, .fork = { 10, 10 } });
	struct event worker = tape__sample(&bench->tape, 10, "worker", "c:f");

	worker.tid = 11;
	put(bench, worker);
	put(bench, (struct event){ EVENT_EXIT, false, 10, 11 });
	for (int i = 0; i < 3; i++)
		pass(bench, 2 * NS_PER_SEC);
	assert_rows(press(bench, "1"), "a 2/2 exited, b 1/1 replaced, c 1/1");
	assert_rows(press(bench, "2"), "a 2/2 exited, b 1/1 replaced, worker 1/1 exited");
	assert_rows(press(bench, "\n"), "f 1/1, on_the_way_out 1/1");
	assert_int_equal(bench->browser.table.whole, 2);
}

static void the_window_and_the_events_are_kept_apart(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * MIB);
	struct event wait = tape__sample(&bench->tape, 10, "app", "app:main;libc:sleep");

	sample(bench, 10, "app", "app:main;app:early");
	pass(bench, WINDOW_NS + 1);
	sample(bench, 10, "app", "app:main;libc:late");
	wait.sample.counter = 1;
	wait.sample.period = 5000;
	put(bench, wait);
	assert_rows(press(bench, "5"), "early 1/1, late 1/1, main 0/2");
	assert_rows(press(bench, "s"), "main 0/2, early 1/1, late 1/1");
	assert_rows(press(bench, "w"), "late 1/1, main 0/1");
	assert_rows(press(bench, "e"), "sleep 5000/5000, main 0/5000");
	assert_rows(press(bench, "ew4"), "app 1/2, libc 1/1");
	assert_rows(press(bench, "j\n"), "late 1/1");
	assert_rows(press(bench, "h5/EAR\n"), "early 1/1");
}

static void a_sample_weighs_as_much_as_its_period(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * MIB);
	struct event heavy = tape__sample(&bench->tape, 10, "app", "app:heavy");

	sample(bench, 10, "app", "app:light");
	sample(bench, 10, "app", "app:light");
	heavy.sample.period = 8;
	put(bench, heavy);
	assert_rows(press(bench, "5"), "heavy 8/8, light 2/2");
	assert_int_equal(bench->browser.table.items[0].self.samples, 1);
}

static void the_cursor_follows_its_row(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * MIB);

	sample(bench, 10, "app", "app:a");
	sample(bench, 10, "app", "app:b");
	press(bench, "5j");
	sample(bench, 10, "app", "app:c");
	sample(bench, 10, "app", "app:c");
	assert_rows(press(bench, "\n"), "b 1/1");
}

/* Two hours in which no process, name or stack comes twice. */
static void memory_is_bounded_and_the_span_shown_is_true(void **state)
{
	const size_t limit = 256 * KIB;
	AUTO(bench__free) struct bench *bench = bench__new(limit);

	for (int i = 0; i < 14400; i++) {
		AUTO(free) char *stack = xasprintf("app:main;app:f%d;app:g%d", i, i);

		start(bench, 100 + i, "app");
		sample(bench, 100 + i, "app", stack);
		put(bench, (struct event){ EVENT_EXIT, false, 100 + i, 100 + i });
		pass(bench, NS_PER_SEC / 2);
		assert_in_range(history__memory(bench->history), 1, limit * 3 / 2);
	}
	const struct table *table = press(bench, "5s");
	const struct snapshot *snapshot = bench->browser.snapshot;

	assert_true(snapshot->has_forgotten);
	assert_int_equal(snapshot->counts.samples, 14400);
	assert_string_equal(table->items[0].name, "main");
	assert_int_equal(table->items[0].total.period,
			 snapshot->all.duration_ns / (NS_PER_SEC / 2));
	assert_rows(press(bench, "w/14399\n"), "g14399 1/1, f14399 0/1");
	assert_int_equal(table->all.samples, 20);
}

static void a_burst_past_the_limit_shortens_the_window(void **state)
{
	AUTO(bench__free) struct bench *bench = bench__new(64 * KIB);

	for (int i = 0; i < 5000; i++) {
		AUTO(free) char *stack = xasprintf("app:f%d", i);

		sample(bench, 10, "app", stack);
		pass(bench, NS_PER_MS);
	}
	const struct table *table = press(bench, "5w");

	assert_in_range(table->count, 10, 1000);
	assert_int_equal(table->count, bench->browser.snapshot->recent.duration_ns / NS_PER_MS);
}

static void no_run_of_keys_loses_the_cursor(void **state)
{
	static const uint32_t keys[] = { '1',
					 '2',
					 '3',
					 '4',
					 '5',
					 'j',
					 'j',
					 'G',
					 'b',
					 's',
					 'w',
					 'e',
					 '/',
					 'A',
					 0x4e2d,
					 '>',
					 '?',
					 '\t',
					 PRESS_ENTER,
					 PRESS_ENTER,
					 PRESS_ENTER,
					 PRESS_ESCAPE,
					 PRESS_BACKSPACE,
					 PRESS_BACK_TAB };
	AUTO(bench__free) struct bench *bench = bench__new(32 * KIB);
	struct truth truth = { 0 };
	uint64_t seed = 11;

	for (int i = 0; i < 5000; i++) {
		add_random_sample(bench, &seed, &truth);
		pass(bench, 100 * NS_PER_MS);
		const struct table *table = press(bench, i > 4500 ? "\nj\n" : "");

		assert_true(browser__press(&bench->browser,
					   keys[random_next(&seed) % ARRAY_SIZE(keys)]));
		assert_in_range(browser__level(&bench->browser)->cursor, 0,
				(table->count ?: 1) - 1);
		assert_in_range(bench->browser.depth, 0, MAX_LEVELS - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_match_a_direct_count_through_catalog_resets),
		cmocka_unit_test(each_program_keeps_its_own_row),
		cmocka_unit_test(the_window_and_the_events_are_kept_apart),
		cmocka_unit_test(a_sample_weighs_as_much_as_its_period),
		cmocka_unit_test(the_cursor_follows_its_row),
		cmocka_unit_test(memory_is_bounded_and_the_span_shown_is_true),
		cmocka_unit_test(a_burst_past_the_limit_shortens_the_window),
		cmocka_unit_test(no_run_of_keys_loses_the_cursor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
