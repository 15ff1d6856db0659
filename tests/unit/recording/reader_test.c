/* Files that this writer would never make: those of later versions, and hostile ones. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "recording/chunk_reader.h"
#include "recording/chunk_writer.h"
#include "recording/random_stream.h"
#include "system/io.h"

typedef void edit_fn(struct record *record, struct bytes *out, uint64_t *seed);

static void keep(const struct record *record, struct bytes *out, const char *extra)
{
	struct bytes body = { 0 };

	bytes__put(&body, record->body.bytes, record->body.size);
	bytes__put(&body, extra, strlen(extra));
	bytes__put_record(out, record->type, record->changes_model, &body);
	vec_free(&body);
}

/* Plays the tape with each record passed through `edit`, under good checksums. */
static struct playback play_edited(const struct tape *tape, edit_fn *edit, uint64_t seed)
{
	AUTO(close) int fd = file_holding("", 0);
	AUTO(chunk_writer__free) struct chunk_writer *writer = chunk_writer__new(fd, "edited");
	AUTO(chunk_reader__free) struct chunk_reader *reader = NULL;
	struct chunk_body body = { 0 };
	struct record record;
	struct chunk chunk;

	lseek(tape->fd, 0, SEEK_SET);
	assert_int_equal(chunk_reader__new(tape->fd, "tape", NULL, 0, &reader), 0);
	while (chunk_reader__next(reader, &chunk) > 0) {
		while (cursor__left(&chunk.records) && take_record(&chunk.records, &record))
			edit(&record, &body.bytes, &seed);
		assert_int_equal(chunk_writer__write(writer, chunk.epoch, &body), 0);
	}
	chunk_body__release(&body);
	return playback__of_file(fd);
}

static void extend(struct record *record, struct bytes *out, uint64_t *seed)
{
	keep(record, out, "\3new");
	if (record->type == RECORD_INFO)
		keep(&(struct record){ .type = 1000 }, out, "from the future");
}

static void new_fields_columns_and_records_are_skipped(void **state)
{
	uint64_t seed = 3;
	struct tape tape;

	tape__start(&tape, 2);
	put_random_events(&tape, &seed, 200, true);
	tape__finish(&tape);
	struct playback playback = play_edited(&tape, extend, 0);

	assert_string_equal(playback.messages, "");
	assert_int_equal(playback.outcome.unknown_records, 1);
	assert_int_equal(playback.read.lines.count, 200);
	for (size_t i = 0; i < playback.read.lines.count; i++)
		assert_string_equal(playback.read.lines.items[i], tape.written.lines.items[i]);
	playback__release(&playback);
	tape__release(&tape);
}

static void change_pid_5_after_comm(struct record *record, struct bytes *out, uint64_t *seed)
{
	keep(record, out, "");
	if (record->type == RECORD_COMM)
		keep(&(struct record){ .type = 1000, .changes_model = true }, out, "\5mystery");
}

static void an_unknown_change_unnames_the_process_until_it_execs(void **state)
{
	const struct event changes[] = {
		{ EVENT_IDLE },
		{ EVENT_COMM, .pid = 5, .tid = 5, .comm = "app" },
		{ EVENT_FORK, .pid = 6, .tid = 6, .fork = { 5, 5 } },
		{ EVENT_EXEC, .pid = 5, .tid = 5, .exec = { "app", "/app" } },
		{ EVENT_FORK, .pid = 6, .tid = 6, .fork = { 5, 5 } },
	};
	char named[16] = "";
	struct tape tape;

	tape__start(&tape, 1);
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		tape__put(&tape, changes[i]);
		for (int32_t pid = 5; pid <= 6; pid++) {
			struct event event = tape__sample(&tape, pid, "app", "app:main;app:spin");

			event.sample.kernel_stack = tape__stack(&tape, "[k]:read");
			tape__put(&tape, event);
		}
	}
	tape__finish(&tape);
	struct playback playback = play_edited(&tape, change_pid_5_after_comm, 0);

	vec_for_each(line, &playback.read.lines) {
		if (strncmp(*line, "SAMPLE", 6))
			continue;
		assert_contains(*line, "|read@");
		assert_true(!strstr(*line, "spin@") == !!strstr(*line, "unknown_record"));
		named[strlen(named)] = strstr(*line, "spin@") ? 'y' : 'n';
	}
	assert_string_equal(named, "yynynnynyy");
	assert_contains(playback.read.lines.items[4], "STALE");
	playback__release(&playback);
	tape__release(&tape);
}

static void unknown_enum_values_are_tolerated(void **state)
{
	struct tape tape;

	tape__start(&tape, 1);
	struct event event = tape__sample(&tape, 1, "app", "");
	uint32_t dso = catalog__add_dso(tape.catalog, &(struct dso){ .kind = 99, .size = 7 });
	uint32_t frame =
		catalog__add_frame(tape.catalog, &(struct frame){ .dso = dso, .miss = 59 });
	struct sink *sink = writer__sink(tape.writer);

	event.sample.user_stack = catalog__add_stack(tape.catalog, 0, frame);
	event.sample.end = 99;
	sink->event(sink, &event);
	sink->event(sink, &(struct event){ EVENT_LOST, .counted = { 1, 99 } });
	tape__finish(&tape);
	struct playback playback = playback__of_file(tape.fd);

	assert_int_equal(playback.read.lines.count, 1);
	assert_contains(playback.read.lines.items[0], "|bad_frame|@0+0,unknown_record in ,,0,7,;|");
	assert_int_equal(playback.outcome.unknown_records, 1);
	playback__release(&playback);
	tape__release(&tape);
}

static void a_newer_format_is_refused(void **state)
{
	struct file_header header = { FORMAT_MAGIC, FORMAT_VERSION + 1 };

	header.crc = crc32(0, (const void *)&header, offsetof(struct file_header, crc));
	struct playback playback = playback__of(&header, sizeof(header));

	assert_int_equal(playback.err, -EPROTONOSUPPORT);
	assert_contains(playback.messages, "upgrade truestack");
	playback__release(&playback);
}

static void scramble(struct record *record, struct bytes *out, uint64_t *seed)
{
	size_t start = out->count;

	keep(record, out, "");
	if (random_next(seed) % 12)
		return;
	size_t at = start + random_next(seed) % (out->count - start);

	out->items[at] = random_next(seed);
}

static void nonsense_under_good_checksums_is_survived(void **state)
{
	uint64_t seed = 5, rejected = 0;
	struct tape tape;

	tape__start(&tape, 2);
	for (int chunk = 0; chunk < 3; chunk++) {
		put_random_events(&tape, &seed, 8, false);
		tape__flush(&tape);
	}
	tape__finish(&tape);
	for (uint64_t run = 0; run < 1500; run++) {
		struct playback playback = play_edited(&tape, scramble, run);

		assert_int_equal(playback.err, 0);
		rejected += playback.outcome.damaged_chunks;
		playback__release(&playback);
	}
	assert_true(rejected > 500);
	tape__release(&tape);
}

static void a_stack_past_the_limit_is_cut(void **state)
{
	struct tape tape;
	size_t depth = 0;

	tape__start(&tape, 1);
	struct event event = tape__sample(&tape, 1, "app", "?");

	for (int i = 0; i < STACK_MAX_FRAMES + 10; i++)
		event.sample.user_stack =
			catalog__add_stack(tape.catalog, event.sample.user_stack, 0);
	tape__put(&tape, event);
	tape__finish(&tape);
	struct playback playback = playback__of_file(tape.fd);

	assert_contains(playback.read.lines.items[0], "|damaged|");
	for (const char *at = playback.read.lines.items[0]; *at; at++)
		depth += *at == ';';
	assert_in_range(depth, 1, STACK_MAX_FRAMES);
	playback__release(&playback);
	tape__release(&tape);
}

static int ignore(struct sink *sink, const struct event *event)
{
	return 0;
}

static void a_bomb_is_refused(void **state)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;
	struct tape tape;

	tape__start(&tape, 1);
	struct sink *sink = writer__sink(tape.writer);

	for (int i = 0; i < 1200000; i++)
		sink->event(sink, &(struct event){ EVENT_EXIT });
	tape__finish(&tape);
	lseek(tape.fd, 0, SEEK_SET);
	assert_int_equal(reader__new(tape.fd, "bomb", NULL, 0, &reader), 0);
	struct diversion diversion = divert(STDERR_FILENO);
	int err = reader__run(reader, catalog, &(struct sink){ ignore });
	AUTO(free) char *messages = diversion__end(&diversion);

	assert_int_equal(err, -EFBIG);
	assert_contains(messages, "expands past the limit");
	tape__release(&tape);
}

/* Deep stacks that differ only at their roots, which compress to almost nothing. */
static void deep_stacks_are_read_whatever_they_compress_to(void **state)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;
	struct tape tape;
	uint64_t time_ns = 1;

	tape__start(&tape, 1);
	struct sink *sink = writer__sink(tape.writer);

	for (uint64_t i = 0; i < 5000; i++) {
		if (i % 100 == 0)
			catalog__reset(tape.catalog);
		struct event event = tape__sample(&tape, 10, "app", "app:again");
		uint32_t *stack = &event.sample.user_stack;
		uint32_t frame = catalog__stack(tape.catalog, *stack).frame;
		struct frame root = { .offset = i, .miss = MISS_ANONYMOUS };

		*stack = catalog__add_stack(tape.catalog, 0,
					    catalog__add_frame(tape.catalog, &root));
		for (int depth = 1; depth < STACK_MAX_FRAMES; depth++)
			*stack = catalog__add_stack(tape.catalog, *stack, frame);
		event.time_ns = time_ns += NS_PER_MS + i * i % 1000;
		sink->event(sink, &event);
	}
	tape__finish(&tape);
	lseek(tape.fd, 0, SEEK_SET);
	assert_int_equal(reader__new(tape.fd, "deep", NULL, 0, &reader), 0);
	assert_int_equal(reader__run(reader, catalog, &(struct sink){ ignore }), 0);
	assert_true(catalog__counts(catalog).stacks > 5000 * STACK_MAX_FRAMES);
	assert_true(catalog__memory(catalog) > 256 * MIB + 512 * file_size(tape.fd));
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(new_fields_columns_and_records_are_skipped),
		cmocka_unit_test(an_unknown_change_unnames_the_process_until_it_execs),
		cmocka_unit_test(unknown_enum_values_are_tolerated),
		cmocka_unit_test(a_newer_format_is_refused),
		cmocka_unit_test(nonsense_under_good_checksums_is_survived),
		cmocka_unit_test(a_stack_past_the_limit_is_cut),
		cmocka_unit_test(deep_stacks_are_read_whatever_they_compress_to),
		cmocka_unit_test(a_bomb_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
