#include "fleet/intervals.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fleet/recover.h"
#include "fleet/scratch.h"
#include "recording/random_stream.h"

struct rig {
	struct tape tape; /* for its catalog and its samples */
	struct source_info info;
	struct interval_options options;
	struct spool *spool;
	struct intervals *intervals;
};

static void rig__start(struct rig *rig, const char *folder, struct interval_options options)
{
	tape__start(&rig->tape, 1);
	rig->options = options;
	rig->info = (struct source_info){ .start_ns = monotonic_ns(),
					  .counters = { "cpu-clock" },
					  .counter_count = 1,
					  .hostname = "a/b",
					  .kernel_release = "",
					  .mapping_source = "",
					  .target = "" };
	assert_int_equal(spool__open(folder, &rig->spool), 0);
	assert_int_equal(intervals__new(&rig->options, rig->spool, &rig->info, rig->tape.catalog,
					&rig->intervals),
			 0);
}

/* The period numbers the sample. */
static void rig__put(struct rig *rig, uint64_t number, uint64_t time_ns)
{
	AUTO(free) char *stack = xasprintf("app:main;app:f%lu", number * 7919 % 1000);
	struct event event = tape__sample(&rig->tape, 10, "app", stack);
	struct sink *sink = intervals__sink(rig->intervals);

	event.time_ns = time_ns;
	event.sample.period = number;
	sink->event(sink, &event);
}

static void rig__release(struct rig *rig)
{
	intervals__free(rig->intervals);
	spool__free(rig->spool);
	tape__release(&rig->tape);
}

struct audit {
	struct sink sink;
	uint64_t first, next, files, bytes, end_ns;
};

static int expect_next(struct sink *sink, const struct event *event)
{
	struct audit *audit = container_of(sink, struct audit, sink);

	if (!audit->next)
		audit->first = audit->next = event->sample.period;
	assert_int_equal(event->sample.period, audit->next++);
	return 0;
}

/* The finished recordings follow each other without a gap, in time and in their samples. */
static struct audit audit(const struct spool *spool)
{
	AUTO(stems__release) struct stems stems = { 0 };
	struct audit result = { { expect_next } };

	spool__list(spool, SUFFIX_FINISHED, &stems);
	vec_for_each(stem, &stems) {
		AUTO(close) int fd = spool__read(spool, stem, SUFFIX_FINISHED);
		AUTO(catalog__free) struct catalog *catalog = catalog__new();
		AUTO(reader__free) struct reader *reader = NULL;

		assert_int_equal(reader__new(fd, stem->text, NULL, 0, &reader), 0);
		assert_int_equal(reader__run(reader, catalog, &result.sink), 0);
		assert_true(reader__outcome(reader)->finished);
		assert_true(!result.files++ || reader__info(reader)->start_ns == result.end_ns);
		result.end_ns = reader__outcome(reader)->end_ns;
		result.bytes += spool__size(spool, stem, SUFFIX_FINISHED);
	}
	return result;
}

static void no_sample_is_lost_or_repeated_at_a_seam(void **state)
{
	struct rig rig;

	rig__start(&rig, *state, (struct interval_options){ 5 * NS_PER_SEC, 100 * MIB });
	uint64_t now_ns = rig.info.start_ns + NS_PER_SEC, seed = 3;

	for (uint64_t number = 1; number <= 3000; number++) {
		now_ns += random_next(&seed) % (number % 500 ? 40 * NS_PER_MS : 30 * NS_PER_SEC);
		rig__put(&rig, number, now_ns - random_next(&seed) % (50 * NS_PER_MS));
		for (uint64_t ticks = random_next(&seed) % 3; ticks--;)
			intervals__tick(rig.intervals, now_ns);
		if (number % 211 == 0)
			catalog__reset(rig.tape.catalog);
	}
	intervals__finish(rig.intervals, now_ns);
	struct audit found = audit(rig.spool);

	assert_true(found.first == 1 && found.next == 3001 && found.files > 10);
	assert_int_equal(found.files, intervals__counts(rig.intervals)->finished);
	rig__release(&rig);
}

static void a_quiet_interval_is_closed_too(void **state)
{
	struct rig rig;

	rig__start(&rig, *state, (struct interval_options){ NS_PER_SEC, MIB });
	for (uint64_t ms = 0; ms < 3500; ms += 50)
		intervals__tick(rig.intervals, rig.info.start_ns + ms * NS_PER_MS);
	assert_int_equal(audit(rig.spool).files, 3);
	rig__release(&rig);
}

static void the_bound_holds_inside_one_long_interval(void **state)
{
	struct rig rig;

	rig__start(&rig, *state, (struct interval_options){ 3600 * NS_PER_SEC, 32 * KIB, true });
	const struct interval_counts *counts = intervals__counts(rig.intervals);
	uint64_t now_ns = rig.info.start_ns;

	for (uint64_t number = 1; number <= 6000; number++) {
		rig__put(&rig, number, now_ns += 20 * NS_PER_MS);
		intervals__tick(rig.intervals, now_ns);
		assert_true(counts->bytes <= 32 * KIB);
	}
	intervals__finish(rig.intervals, now_ns);
	struct audit found = audit(rig.spool);

	assert_true(found.first > 1 && found.next == 6001 && found.bytes == counts->bytes);
	assert_true(counts->removed && counts->removed == counts->removed_unsent);
	rig__release(&rig);
}

/* The files that 70,000 samples take in one long interval, each with a new string of that size. */
static uint64_t count_files(const char *folder, bool are_sent, int string_size)
{
	struct rig rig;

	rig__start(&rig, folder,
		   (struct interval_options){ 3600 * NS_PER_SEC, 100 * MIB, are_sent });
	uint64_t now_ns = rig.info.start_ns, finished = 0;

	for (uint64_t number = 1; number <= 70000; number++) {
		AUTO(free) char *text = xasprintf("%*lu", string_size, string_size ? number : 0);

		catalog__add_string(rig.tape.catalog, text);
		rig__put(&rig, number, now_ns += NS_PER_MS);
		intervals__tick(rig.intervals, now_ns);
		if (intervals__counts(rig.intervals)->finished > finished)
			catalog__reset(rig.tape.catalog);
		finished = intervals__counts(rig.intervals)->finished;
	}
	intervals__finish(rig.intervals, now_ns);
	struct audit found = audit(rig.spool);

	assert_true(found.first == 1 && found.next == 70001);
	rig__release(&rig);
	return found.files;
}

static void an_interval_that_is_sent_ends_at_many_samples(void **state)
{
	assert_int_equal(count_files(*state, true, 0), 3);
}

static void an_interval_that_is_sent_ends_at_many_names(void **state)
{
	assert_in_range(count_files(*state, true, 200), 8, 10);
}

static void an_interval_that_is_not_sent_goes_on(void **state)
{
	assert_int_equal(count_files(*state, false, 200), 1);
}

static void what_was_flushed_before_a_crash_is_recovered(void **state)
{
	AUTO(stems__release) struct stems marks = { 0 };
	struct stem empty = stem__of(NS_PER_SEC, "x");
	struct rig rig;

	rig__start(&rig, *state, (struct interval_options){ 60 * NS_PER_SEC, MIB, true });
	rig__put(&rig, 1, rig.info.start_ns + 1);
	intervals__tick(rig.intervals, rig.info.start_ns + 2 * NS_PER_SEC);
	rig__put(&rig, 2, rig.info.start_ns + 2 * NS_PER_SEC);
	intervals__free(MOVE(rig.intervals));
	close(spool__create(rig.spool, &empty, SUFFIX_OPEN));
	close(spool__create(rig.spool, &empty, SUFFIX_UNSENT));
	struct diversion messages = divert(STDERR_FILENO);
	uint64_t recovered = recover_spool(rig.spool);

	free(diversion__end(&messages));
	struct audit found = audit(rig.spool);

	spool__list(rig.spool, SUFFIX_UNSENT, &marks);
	assert_true(recovered == 1 && found.files == 1 && found.next == 2 && marks.count == 1);
	assert_int_equal(recover_spool(rig.spool), 0);
	rig__release(&rig);
}

/* After a reset of the catalog, the writer flushes what it has before it takes the next sample. */
static void a_sample_is_either_written_or_counted_as_unwritten(void **state)
{
	struct rlimit limit;
	struct rig rig;

	rig__start(&rig, *state, (struct interval_options){ 60 * NS_PER_SEC, MIB });
	for (uint64_t number = 1; number <= 5; number++) {
		if (number == 4)
			catalog__reset(rig.tape.catalog);
		rig__put(&rig, number, rig.info.start_ns + number);
	}
	getrlimit(RLIMIT_FSIZE, &limit);
	signal(SIGXFSZ, SIG_IGN);
	struct diversion messages = divert(STDERR_FILENO);

	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, limit.rlim_max });
	intervals__tick(rig.intervals, rig.info.start_ns + 2 * NS_PER_SEC);
	setrlimit(RLIMIT_FSIZE, &limit);
	free(diversion__end(&messages));
	assert_int_equal(intervals__counts(rig.intervals)->unwritten_samples, 2);
	rig__release(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(no_sample_is_lost_or_repeated_at_a_seam),
		scratch_test(a_sample_is_either_written_or_counted_as_unwritten),
		scratch_test(a_quiet_interval_is_closed_too),
		scratch_test(the_bound_holds_inside_one_long_interval),
		scratch_test(an_interval_that_is_sent_ends_at_many_samples),
		scratch_test(an_interval_that_is_sent_ends_at_many_names),
		scratch_test(an_interval_that_is_not_sent_goes_on),
		scratch_test(what_was_flushed_before_a_crash_is_recovered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
