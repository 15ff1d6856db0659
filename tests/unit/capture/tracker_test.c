#include "capture/tracker.h"
#include "check.h"

#define PID 5
#define CODE 0x1000

struct rig {
	struct tracker_hooks hooks;
	struct sink sink;
	struct tracker *tracker;
	char heard[256];
	int rereads;
};

static int hear(struct sink *sink, const struct event *event)
{
	struct rig *rig = container_of(sink, struct rig, sink);
	size_t used = strlen(rig->heard);

	snprintf(rig->heard + used, sizeof(rig->heard) - used, "%s ",
		 event_type__name(event->type));
	return 0;
}

static void read_again(struct tracker_hooks *hooks, int32_t pid)
{
	container_of(hooks, struct rig, hooks)->rereads++;
}

static struct wire_header header(enum wire_kind kind, int flags, uint64_t space, uint32_t epoch)
{
	return (struct wire_header){ kind, flags, epoch, 1, space, PID, PID };
}

/* A record of any kind but a sample. A range is the page at CODE, and a text is empty. */
static void tell(struct rig *rig, struct wire_header head)
{
	union {
		struct wire_range range;
		char room[256];
	} record = { .room = { 0 } };
	size_t size = sizeof(struct wire_program) + 1;

	record.range.header = head;
	if (head.kind == WIRE_MMAP || head.kind == WIRE_MUNMAP) {
		record.range = (struct wire_range){ head, CODE, CODE + WIRE_PAGE_SIZE };
		record.range.header.flags |= WIRE_ANONYMOUS;
		size = sizeof(struct wire_mmap);
	}
	tracker__record(rig->tracker, &record.range.header, size, NULL);
}

static void assert_sample(struct rig *rig, uint64_t space, uint32_t epoch, bool mapped,
			  bool complete)
{
	struct wire_sample sample = { header(WIRE_SAMPLE, 0, space, epoch) };
	bool found_complete;

	assert_int_equal(
		!!space__find(tracker__space(rig->tracker, &sample, &found_complete), CODE),
		mapped);
	assert_int_equal(found_complete, complete);
}

/* A process in space 10, with code. */
static void start(struct rig *rig)
{
	*rig = (struct rig){ .hooks = { &rig->sink, read_again }, .sink = { hear } };
	rig->tracker = tracker__new(&rig->hooks);
	tell(rig, header(WIRE_EXEC, 0, 10, 0));
	tell(rig, header(WIRE_MMAP, 0, 10, 0));
	assert_sample(rig, 10, 0, true, true);
	rig->heard[0] = '\0';
}

static void a_lost_event_unnames_the_space_until_it_is_read_again(void **state)
{
	struct rig rig;

	start(&rig);
	assert_sample(&rig, 10, 1, false, false);
	assert_int_equal(rig.rereads, 1);
	/* From a snapshot that began before the loss. */
	tell(&rig, header(WIRE_MMAP, WIRE_FOUND, 10, 0));
	tell(&rig, header(WIRE_SNAPSHOT_END, WIRE_FOUND, 10, 1));
	assert_sample(&rig, 10, 1, false, false);
	tell(&rig, header(WIRE_FORK, WIRE_FOUND | WIRE_SNAPSHOT_START, 10, 1));
	tell(&rig, header(WIRE_MMAP, WIRE_FOUND, 10, 1));
	tell(&rig, header(WIRE_SNAPSHOT_END, WIRE_FOUND, 10, 1));
	assert_sample(&rig, 10, 1, true, true);
	assert_string_equal(rig.heard, "STALE MMAP SYNCED ");
	tracker__free(rig.tracker);
}

static void a_loss_of_unknown_place_is_declared_before_the_records_that_it_may_affect(void **state)
{
	struct rig rig;

	start(&rig);
	tracker__distrust(rig.tracker, 0, 1);
	tell(&rig, header(WIRE_MMAP, 0, 10, 0));
	assert_sample(&rig, 10, 0, false, false);
	tell(&rig, header(WIRE_EXEC, 0, 11, 0));
	tell(&rig, header(WIRE_MMAP, 0, 11, 0));
	assert_sample(&rig, 11, 0, false, false);
	assert_string_equal(rig.heard, "STALE EXEC STALE ");
	tracker__free(rig.tracker);
}

static void a_lost_exec_leaves_none_of_the_old_image(void **state)
{
	struct rig rig;

	start(&rig);
	assert_sample(&rig, 11, 0, false, false);
	assert_int_equal(rig.rereads, 1);
	tracker__free(rig.tracker);
}

static void a_snapshot_of_the_image_before_an_exec_is_ignored(void **state)
{
	struct rig rig;

	start(&rig);
	tell(&rig, header(WIRE_EXEC, 0, 11, 0));
	tell(&rig, header(WIRE_FORK, WIRE_FOUND | WIRE_SNAPSHOT_START, 10, 0));
	tell(&rig, header(WIRE_MMAP, WIRE_FOUND, 10, 0));
	assert_sample(&rig, 11, 0, false, true);
	tracker__free(rig.tracker);
}

static void records_that_change_nothing_yield_no_event(void **state)
{
	struct rig rig;

	start(&rig);
	tell(&rig, header(WIRE_MMAP, 0, 10, 0));
	tell(&rig, header(WIRE_MUNMAP, 0, 10, 0));
	tell(&rig, header(WIRE_MUNMAP, 0, 10, 0));
	assert_string_equal(rig.heard, "MUNMAP ");
	tracker__free(rig.tracker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lost_event_unnames_the_space_until_it_is_read_again),
		cmocka_unit_test(
			a_loss_of_unknown_place_is_declared_before_the_records_that_it_may_affect),
		cmocka_unit_test(a_lost_exec_leaves_none_of_the_old_image),
		cmocka_unit_test(a_snapshot_of_the_image_before_an_exec_is_ignored),
		cmocka_unit_test(records_that_change_nothing_yield_no_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
