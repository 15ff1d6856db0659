#include "model/restate.h"
#include "recording/random_stream.h"

#define IDS 12

struct folder {
	struct sink sink;
	struct model *model;
};

static int fold(struct sink *sink, const struct event *event)
{
	assert_true(event->synthesized);
	model__apply(container_of(sink, struct folder, sink)->model, event);
	return 0;
}

static void print_mapping(const struct mapping *mapping, void *out)
{
	fprintf(out, " %lx-%lx@%lx %s", mapping->start, mapping->end, mapping->offset,
		mapping->file->path);
}

static char *describe(const struct model *model)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int32_t tid = 1; tid <= IDS; tid++) {
		const struct thread *thread = model__thread(model, tid);

		if (!thread)
			continue;
		const struct address_space *space = thread->process->space;

		fprintf(out, "\n%d `%s` of %d from %d in %lu/%zu/%d", tid, thread->comm,
			thread->process->pid, thread->process->ppid, space->id, space->users,
			space->stale);
		space__for_each(&space->mappings, print_mapping, out);
	}
	fclose(out);
	return text;
}

/* Few ids, so that they are reused, shared and left by their leaders. */
static struct event random_event(uint64_t *seed)
{
	static const enum event_type types[] = { EVENT_FORK, EVENT_FORK,  EVENT_EXEC,  EVENT_COMM,
						 EVENT_MMAP, EVENT_MMAP,  EVENT_MMAP,  EVENT_MUNMAP,
						 EVENT_EXIT, EVENT_STALE, EVENT_SYNCED };
	static const char *const names[] = { "a", "b", "c" };
	struct event event = { .type = types[random_next(seed) % ARRAY_SIZE(types)] };
	const char *name = names[random_next(seed) % ARRAY_SIZE(names)];
	uint64_t start = random_next(seed) % 16 << 12, space = random_next(seed) % 8;

	event.pid = (int32_t)(1 + random_next(seed) % 4);
	event.tid = event.pid + 4 * (int32_t)(random_next(seed) % 3);
	if (event.type == EVENT_FORK)
		event.fork = (struct fork_event){ event.pid % 4 + 1, event.pid % 4 + 1, space };
	else if (event.type == EVENT_EXEC)
		event.exec = (struct exec_event){ name, name, space };
	else if (event.type == EVENT_COMM)
		event.comm = name;
	else
		event.mmap = (struct mmap_event){ start, start + (space << 12), space, name };
	return event;
}

static void restating_gives_the_same_model(void **state)
{
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new((struct tasks_options){ .with_mappings = true });

	for (uint64_t seed = 7, i = 0; i < 5000; i++) {
		struct event event = random_event(&seed);
		struct folder folder = { { fold }, model__new() };

		tasks__apply(tasks, &event);
		assert_int_equal(tasks__restate(tasks, 1, &folder.sink), 0);
		AUTO(free) char *wanted = describe(tasks__model(tasks));
		AUTO(free) char *got = describe(folder.model);

		assert_string_equal(got, wanted);
		model__free(folder.model);
	}
}

struct cmdlines {
	struct sink sink;
	char text[64];
};

static int note_cmdline(struct sink *sink, const struct event *event)
{
	char *text = container_of(sink, struct cmdlines, sink)->text;

	if (event->type == EVENT_CMDLINE)
		sprintf(text + strlen(text), "%d:%s ", event->pid, event->cmdline);
	return 0;
}

static void a_command_line_is_inherited_and_ends_with_its_program(void **state)
{
	const struct event events[] = {
		{ EVENT_FORK, true, 1, 1 },
		{ EVENT_CMDLINE, true, 1, 1, .cmdline = "sh" },
		{ EVENT_FORK, false, 2, 2, .fork = { 1, 1 } },
		{ EVENT_FORK, false, 3, 3, .fork = { 1, 1 } },
		{ EVENT_EXEC, false, 3, 3, .exec = { "x", "x" } },
		{ EVENT_EXIT, false, 1, 1 },
		{ EVENT_FORK, true, 1, 1 },
	};
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new((struct tasks_options){ .with_mappings = true });
	struct cmdlines cmdlines = { { note_cmdline } };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		tasks__apply(tasks, &events[i]);
	tasks__restate(tasks, 1, &cmdlines.sink);
	assert_string_equal(cmdlines.text, "2:sh ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(restating_gives_the_same_model),
		cmocka_unit_test(a_command_line_is_inherited_and_ends_with_its_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
