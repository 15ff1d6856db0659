#include "check.h"
#include "model/model.h"

#define PAGE 4096ULL
#define PAGES 64
#define APPLY(model, kind, process, thread, ...) \
	model__apply(                            \
		model,                           \
		&(struct event){ .type = (kind), .pid = (process), .tid = (thread), __VA_ARGS__ })

static const char *path_at(const struct model *model, int32_t pid, uint64_t address)
{
	const struct mapping *found =
		space__find(&model__process(model, pid)->space->mappings, address);

	return found ? found->file->path : "";
}

static void a_space_agrees_with_a_table_of_pages(void **state)
{
	static const char *const paths[] = { NULL, "a", "b" };
	struct mmap_event pages[PAGES] = { 0 };
	struct space space = { 0 };
	unsigned int seed = 1;

	for (int step = 0; step < 5000; step++) {
		uint64_t first = choose(&seed, PAGES),
			 count = choose(&seed, PAGES - first + 1) % 20;
		struct mmap_event mmap = { first * PAGE, (first + count) * PAGE,
					   choose(&seed, 9) * PAGE, paths[choose(&seed, 3)] };

		if (mmap.path)
			space__map(&space, &mmap);
		else
			space__unmap(&space, mmap.start, mmap.end);
		for (uint64_t i = 0; i < count; i++)
			pages[first + i] = mmap;
		for (uint64_t i = 0; i < PAGES; i++) {
			const struct mapping *found =
				space__find(&space, i * PAGE + i % 2 * (PAGE - 1));

			assert_string_equal(found ? found->file->path : "", pages[i].path ?: "");
			if (found)
				assert_int_equal(found->offset - found->start,
						 pages[i].offset - pages[i].start);
		}
	}
	space__clear(&space);
}

static void fork_copies_exec_replaces_and_rename_keeps(void **state)
{
	AUTO(model__free) struct model *model = model__new();

	APPLY(model, EVENT_EXEC, 1, 1, .exec = { "parent", "/parent", 10 });
	APPLY(model, EVENT_MMAP, 1, 1, .mmap = { 0, PAGE, 0, "old" });
	APPLY(model, EVENT_FORK, 2, 2, .fork = { 1, 1, 11 });
	APPLY(model, EVENT_FORK, 3, 3, .fork = { 1, 1, 10 });
	APPLY(model, EVENT_FORK, 3, 4, .fork = { 3, 3, 10 });
	APPLY(model, EVENT_MMAP, 3, 3, .mmap = { 0, PAGE, 0, "shared" });
	APPLY(model, EVENT_EXEC, 3, 3, .exec = { "other", "/other", 12 });
	APPLY(model, EVENT_COMM, 1, 1, .comm = "renamed");
	assert_string_equal(path_at(model, 1, 0), "shared");
	assert_string_equal(path_at(model, 2, 0), "old");
	assert_string_equal(path_at(model, 3, 0), "");
	assert_string_equal(model__thread(model, 2)->comm, "parent");
	assert_null(model__thread(model, 4));
}

static void a_snapshot_may_come_in_any_order(void **state)
{
	struct event events[] = {
		{ EVENT_FORK, true, 9999, 9999, .fork = { 1, 1, 7 } },
		{ EVENT_COMM, true, 9999, 9999, .comm = "leader" },
		{ EVENT_MMAP, true, 9999, 9999, .mmap = { 0, PAGE, 0, "program" } },
		{ EVENT_FORK, true, 9999, 10000, .fork = { 9999, 9999, 7 } },
		{ EVENT_COMM, true, 9999, 10000, .comm = "worker" },
	};
	unsigned int seed = 1;

	for (int round = 0; round < 1000; round++) {
		AUTO(model__free) struct model *model = model__new();
		struct event *other = &events[choose(&seed, ARRAY_SIZE(events))], first = events[0];

		events[0] = *other;
		*other = first;
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			model__apply(model, &events[i]);
		assert_string_equal(path_at(model, 9999, 0), "program");
		assert_string_equal(model__thread(model, 9999)->comm, "leader");
		assert_string_equal(model__thread(model, 10000)->comm, "worker");
	}
}

static struct event random_event(unsigned int *seed)
{
	struct event event = { choose(seed, EVENT_TYPE_COUNT), choose(seed, 2), choose(seed, 4),
			       choose(seed, 6) };

	if (event.type == EVENT_FORK)
		event.fork =
			(struct fork_event){ choose(seed, 4), choose(seed, 6), choose(seed, 5) };
	else if (event.type == EVENT_EXEC)
		event.exec = (struct exec_event){ "comm", "path", choose(seed, 5) };
	else if (event.type == EVENT_COMM)
		event.comm = "a name that is far too long";
	else
		event.mmap = (struct mmap_event){ choose(seed, 9), choose(seed, 9), 0, "path" };
	return event;
}

static void nothing_outlives_the_last_exit_whatever_came_before(void **state)
{
	AUTO(model__free) struct model *model = model__new();
	unsigned int seed = 1;

	for (int round = 0; round < 1000; round++) {
		for (int i = 0; i < 50; i++) {
			struct event event = random_event(&seed);

			model__apply(model, &event);
		}
		for (int32_t tid = 0; tid < 6; tid++) {
			if (model__thread(model, tid))
				APPLY(model, EVENT_EXIT, model__thread(model, tid)->process->pid,
				      tid);
		}
		struct model_counts left = model__counts(model);

		assert_int_equal(left.threads + left.processes + left.spaces, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_space_agrees_with_a_table_of_pages),
		cmocka_unit_test(fork_copies_exec_replaces_and_rename_keeps),
		cmocka_unit_test(a_snapshot_may_come_in_any_order),
		cmocka_unit_test(nothing_outlives_the_last_exit_whatever_came_before),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
