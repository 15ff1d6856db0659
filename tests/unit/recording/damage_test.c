/* A recording that is cut or changed anywhere gives its intact chunks, and never a wrong name. */
#include <errno.h>

#include "recording/random_stream.h"

#define CHUNKS 6 /* the header's, four of events, and the end's */
#define CHUNK_EVENTS 12

struct fixture {
	struct tape tape;
	struct bytes file;
	size_t ends[CHUNKS];
};

static int set_up(void **state)
{
	struct fixture *fixture = xcalloc(1, sizeof(*fixture));
	uint64_t seed = 7;

	tape__start(&fixture->tape, 2);
	fixture->ends[0] = tape__flush(&fixture->tape);
	for (int chunk = 1; chunk < CHUNKS - 1; chunk++) {
		if (chunk == 3)
			catalog__reset(fixture->tape.catalog);
		put_random_events(&fixture->tape, &seed, CHUNK_EVENTS, false);
		fixture->ends[chunk] = tape__flush(&fixture->tape);
	}
	tape__finish(&fixture->tape);
	fixture->file = file_contents(fixture->tape.fd);
	fixture->ends[CHUNKS - 1] = fixture->file.count;
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	tape__release(&fixture->tape);
	vec_free(&fixture->file);
	free(fixture);
	return 0;
}

static int chunk_at(const struct fixture *fixture, size_t file_off)
{
	int chunk = 0;

	while (file_off >= fixture->ends[chunk])
		chunk++;
	return chunk;
}

/* Frame by frame from the leaf: the same, the same but for a lost object, or marked as damaged. */
static void assert_frames_right(char *read, char *written, bool may_be_cut)
{
	while (*read) {
		const char *frame = strsep(&read, ";"), *original = strsep(&written, ";");
		const char *lost_object = strstr(frame, ",named in [unknown]");

		assert_non_null(written);
		if (lost_object)
			assert_memory_equal(frame, original, lost_object - frame);
		else if (strcmp(frame, "@0+0,damaged in [unknown],,0,0,"))
			assert_string_equal(frame, original);
	}
	if (!may_be_cut)
		assert_string_equal(written, "");
}

static void assert_nothing_wrong(const char *read_line, const char *written_line)
{
	AUTO(free) char *read_copy = xstrdup(read_line);
	AUTO(free) char *written_copy = xstrdup(written_line);
	char *read = read_copy, *written = written_copy;

	assert_string_equal(strsep(&read, "|"), strsep(&written, "|"));
	if (!read)
		return;
	const char *end = strsep(&read, "|"), *written_end = strsep(&written, "|");
	bool cut = !strcmp(end, "damaged");

	if (!cut)
		assert_string_equal(end, written_end);
	assert_frames_right(strsep(&read, "|"), strsep(&written, "|"), cut);
	assert_frames_right(read, written, cut);
}

/* Gives how many of the other chunks' events were touched by the loss. */
static size_t assert_all_but(const struct fixture *fixture, const struct playback *playback,
			     int lost)
{
	size_t at = 0, touched = 0;

	assert_int_equal(playback->err, 0);
	assert_int_equal(playback->outcome.damaged_chunks, 1);
	for (size_t i = 0; i < fixture->tape.written.lines.count; i++) {
		const char *written = fixture->tape.written.lines.items[i];

		if ((int)(i / CHUNK_EVENTS) + 1 == lost)
			continue;
		assert_true(at < playback->read.lines.count);
		touched += !!strcmp(playback->read.lines.items[at], written);
		assert_nothing_wrong(playback->read.lines.items[at++], written);
	}
	assert_int_equal(at, playback->read.lines.count);
	return touched;
}

static void any_byte_flipped(void **state)
{
	struct fixture *fixture = *state;

	for (size_t at = 0; at < fixture->file.count; at++) {
		int lost = chunk_at(fixture, at);
		size_t start = lost ? fixture->ends[lost - 1] : at / 16 ? 16 : 0;
		AUTO(free) char *place = xasprintf("at byte %zu;", start);

		fixture->file.items[at] ^= 1 << at % 8;
		struct playback playback = playback__of(fixture->file.items, fixture->file.count);

		fixture->file.items[at] ^= 1 << at % 8;
		/* Only the first chunk of each epoch defines what another uses. */
		assert_int_equal(assert_all_but(fixture, &playback, lost) > 0,
				 lost == 1 || lost == 3);
		assert_contains(playback.messages, place);
		assert_int_equal(playback.outcome.finished, lost != CHUNKS - 1);
		playback__release(&playback);
	}
}

static void cut_at_any_byte(void **state)
{
	struct fixture *fixture = *state;

	for (size_t size = 0; size < fixture->file.count; size++) {
		struct playback playback = playback__of(fixture->file.items, size);
		int chunks = chunk_at(fixture, size);

		assert_int_equal(playback.err, size < sizeof(struct file_header) ? -ENODATA : 0);
		if (!playback.err)
			assert_contains(playback.messages, "unfinished");
		assert_int_equal(playback.read.lines.count,
				 chunks ? (chunks - 1) * CHUNK_EVENTS : 0);
		for (size_t i = 0; i < playback.read.lines.count; i++)
			assert_string_equal(playback.read.lines.items[i],
					    fixture->tape.written.lines.items[i]);
		playback__release(&playback);
	}
}

static struct playback with_chunk_replaced(const struct fixture *fixture, int chunk,
					   const void *bytes, size_t size)
{
	struct bytes file = { 0 };

	bytes__put(&file, fixture->file.items, fixture->ends[chunk - 1]);
	bytes__put(&file, bytes, size);
	bytes__put(&file, fixture->file.items + fixture->ends[chunk],
		   fixture->file.count - fixture->ends[chunk]);
	struct playback playback = playback__of(file.items, file.count);

	vec_free(&file);
	return playback;
}

static void a_chunk_that_left_no_trace_is_noticed(void **state)
{
	struct playback playback = with_chunk_replaced(*state, 3, NULL, 0);

	assert_all_but(*state, &playback, 3);
	assert_contains(playback.messages, "missing chunk");
	playback__release(&playback);
}

static void a_chunk_of_another_recording_is_not_believed(void **state)
{
	struct fixture *other;

	set_up((void **)&other);
	struct playback playback = with_chunk_replaced(
		*state, 2, other->file.items + other->ends[1], other->ends[2] - other->ends[1]);

	assert_all_but(*state, &playback, 2);
	playback__release(&playback);
	tear_down((void **)&other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_byte_flipped),
		cmocka_unit_test(cut_at_any_byte),
		cmocka_unit_test(a_chunk_that_left_no_trace_is_noticed),
		cmocka_unit_test(a_chunk_of_another_recording_is_not_believed),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
