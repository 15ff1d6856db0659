#include <getopt.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/invoke.h"

struct part {
	int samples;
	const char *comm, *stack;
};

static void record_parts(struct tape *tape, uint64_t period, const struct part *parts)
{
	tape__start(tape, 1);
	for (; parts->samples; parts++) {
		struct event event = tape__sample(tape, 10, parts->comm, parts->stack);

		event.sample.period = period;
		for (int i = 0; i < parts->samples; i++)
			tape__put(tape, event);
	}
	tape__finish(tape);
}

struct pair {
	struct tape before, after;
};

/* The program is renamed, its library is upgraded, and it is sampled half as often. */
static int record_pair(void **state)
{
	struct pair *pair = xcalloc(1, sizeof(*pair));

	record_parts(&pair->before, NS_PER_MS,
		     (struct part[]){ { 200, "app", "v1:main;v1:parse.isra.0" },
				      { 300, "app", "v1:main;v1:sort;v1:sort" },
				      { 100, "app", "v1:main;v1:old" },
				      { 100, "gc", "v1:main;libz.so.1.2:+16" },
				      { 0 } });
	record_parts(&pair->after, 2 * NS_PER_MS,
		     (struct part[]){ { 250, "app", "v2:main;v2:parse.constprop.1" },
				      { 50, "app", "v2:main;v2:sort;v2:sort" },
				      { 52, "gc", "v2:main;libz.so.1.3:+48" },
				      { 1, "gc", "v2:main;v2:a\033[2J" },
				      { 0 } });
	*state = pair;
	return 0;
}

static int release_pair(void **state)
{
	struct pair *pair = *state;

	tape__release(&pair->before);
	tape__release(&pair->after);
	free(pair);
	return 0;
}

/* In `line`, B and A stand for the two recordings. */
static void check(const struct pair *pair, const char *line, int status, const char *out,
		  const char *err)
{
	AUTO(free) char *copy = xstrdup(line);
	char *argv[16] = { "diff" };
	int argc = 1;

	for (char *rest = copy, *word; (word = strsep(&rest, " ")); argc++)
		argv[argc] = !strcmp(word, "B")	  ? (char *)pair->before.path
			     : !strcmp(word, "A") ? (char *)pair->after.path
						  : word;
	struct diversion outs = divert(STDOUT_FILENO), errs = divert(STDERR_FILENO);

	optind = 0;
	struct invocation result = { cmd_diff(argc, argv) };

	result.err = diversion__end(&errs);
	result.out = diversion__end(&outs);
	assert_contains(result.out, out);
	assert_contains(result.err, err);
	assert_true((*err || !*result.err) && (*out || !*result.out));
	assert_int_equal(result.status, status);
	invocation__release(&result);
}

static void functions_are_matched_across_builds_and_rates(void **state)
{
	check(*state, "B A", 0,
	      "cpu-clock: 700 ms -> 706 ms, +6.00 ms (+0.9%), within noise\n"
	      "Verdict    Change  Percent    Before     After  Object   Symbol\n"
	      "slower    +300 ms  +150.0%    200 ms    500 ms  v2       parse\n"
	      "faster    -200 ms   -66.7%    300 ms    100 ms  v2       sort\n"
	      "faster    -100 ms     gone    100 ms         0  v1       old\n"
	      "noise    +4.00 ms    +4.0%    100 ms    104 ms  libz.so  [libz.so+?]\n"
	      "noise    +2.00 ms      new         0   2.00 ms  v2       a_[2J\n",
	      "");
}

static void totals_count_recursion_once(void **state)
{
	check(*state, "B A --children", 0, "-200 ms   -66.7%    300 ms    100 ms  v2       sort\n",
	      "");
	check(*state, "B A --children", 0, "+0.9%    700 ms    706 ms  v2       main\n", "");
}

static void keys_and_filters_choose_the_rows(void **state)
{
	check(*state, "B A -s comm", 0, "100 ms    106 ms  gc\n", "");
	check(*state, "B A -s dso", 0, "gone    600 ms         0  v1\n", "");
	check(*state, "B A -s comm,sym", 0, "500 ms  app      v2       parse\n", "");
	check(*state, "--comm gc B -i A", 0, "cpu-clock: 100 ms -> 106 ms", "");
	check(*state, "B A --comm app --time +0,+0.2 --normalize duration", 0, "200 ms -> 400 ms",
	      "");
	check(*state, "B A --dso v1,libz.so.1.3 --normalize share", 0,
	      "gone    300 ms         0  v1       sort\n", "");
}

static void json_has_every_figure(void **state)
{
	check(*state, "B A --format json", 0,
	      "{\"dso\": \"v2\", \"sym\": \"parse\", \"verdict\": \"slower\", \"before\": 200000000, "
	      "\"after\": 500000000, \"change\": 300000000, \"before_samples\": 200, "
	      "\"after_samples\": 250, \"p_value\": ",
	      "");
}

static void only_growth_beyond_noise_and_the_threshold_fails(void **state)
{
	check(*state, "B A --threshold 42", 1, "FAILS     +300 ms",
	      "parse is slower by 300 ms, 42.9% of the total before");
	check(*state, "B A --threshold 43%", 0, "slower    +300 ms", "");
	check(*state, "B A --threshold 0 --comm gc", 0, "noise    +4.00 ms", "");
	check(*state, "B B --threshold 0", 0, "700 ms -> 700 ms", "");
}

static void growth_spread_thinly_fails_by_its_total(void **state)
{
	struct part parts[2][101] = { 0 };
	char names[100][24];
	struct pair pair;

	for (int i = 0; i < 100; i++) {
		snprintf(names[i], sizeof(names[i]), "app:f%d", i);
		parts[0][i] = (struct part){ 10, "app", names[i] };
		parts[1][i] = (struct part){ 13, "app", names[i] };
	}
	record_parts(&pair.before, NS_PER_MS, parts[0]);
	record_parts(&pair.after, NS_PER_MS, parts[1]);
	check(&pair, "B A --threshold 10", 1, "and 90 smaller changes within noise",
	      "the whole is slower by 300 ms");
	tape__release(&pair.before);
	tape__release(&pair.after);
}

static void mistakes_are_explained(void **state)
{
	check(*state, "B", 2, "", "name two recordings");
	check(*state, "B A A", 2, "", "name two recordings");
	check(*state, "- -", 2, "", "only one recording");
	check(*state, "B A -o A", 2, "", "is one of the recordings");
	check(*state, "B A -s pid", 2, "", "cannot match by `pid`");
	check(*state, "B A --threshold nan", 2, "", "--threshold takes a percentage");
	check(*state, "B A --confidence 0.99", 2, "", "--confidence takes a percentage");
	check(*state, "B A --format svg", 2, "", "unknown format");
	check(*state, "B tests/absent", 1, "", "tests/absent");
	check(*state, "B A --dso v1 --threshold 5", 1, "", "has no samples of cpu-clock");
	check(*state, "B A -o /dev/full", 1, "", "No space left");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_are_matched_across_builds_and_rates),
		cmocka_unit_test(totals_count_recursion_once),
		cmocka_unit_test(keys_and_filters_choose_the_rows),
		cmocka_unit_test(json_has_every_figure),
		cmocka_unit_test(only_growth_beyond_noise_and_the_threshold_fails),
		cmocka_unit_test(growth_spread_thinly_fails_by_its_total),
		cmocka_unit_test(mistakes_are_explained),
	};

	return cmocka_run_group_tests(tests, record_pair, release_pair);
}
