#include "tui/roster.h"

#include "base/u64map.h"
#include "base/vec.h"
#include "model/model.h"

#define MAX_COMMAND_LENGTH 512

struct roster {
	struct model *model;
	struct u64map programs; /* by pid */
	uint64_t births;
};

struct roster *roster__new(void)
{
	struct roster *roster = xcalloc(1, sizeof(*roster));

	roster->model = model__new();
	return roster;
}

static void program__free(struct program *program)
{
	if (program)
		free(program->command);
	free(program);
}

static void forget_all(struct roster *roster)
{
	u64map_for_each(entry, &roster->programs)
		program__free(entry->pointer);
	u64map__clear(&roster->programs);
	model__free(roster->model);
}

void roster__free(struct roster *roster)
{
	if (roster)
		forget_all(roster);
	free(roster);
}

void roster__restart(struct roster *roster)
{
	forget_all(roster);
	roster->model = model__new();
}

static struct program *find(const struct roster *roster, int32_t pid)
{
	return u64map__get_pointer(&roster->programs, (uint32_t)pid);
}

const struct program *roster__program(const struct roster *roster, int32_t pid)
{
	return find(roster, pid);
}

static void set_command(struct program *program, const char *command)
{
	free(program->command);
	program->command = command && *command ? xstrndup(command, MAX_COMMAND_LENGTH) : NULL;
}

static struct program *program_for(struct roster *roster, const struct event *event)
{
	struct program *earlier = find(roster, event->pid);
	bool is_fork = event->type == EVENT_FORK;
	bool is_born = is_fork && !event->synthesized && event->pid == event->tid;

	/* An ended process is still sampled on its way out, but it cannot fork or exec. */
	if (earlier && !is_born && !(earlier->exited && (is_fork || event->type == EVENT_EXEC)))
		return earlier;
	const struct program *parent = is_born ? find(roster, event->fork.ppid) : NULL;
	struct program *program = xcalloc(1, sizeof(*program));

	program->birth = ++roster->births;
	if (parent)
		set_command(program, parent->command);
	program__free(earlier);
	u64map__set_pointer(&roster->programs, (uint32_t)event->pid, program);
	return program;
}

static void set_name(struct program *program, const char *name)
{
	if (*name)
		snprintf(program->name, sizeof(program->name), "%s", name);
}

static void follow_threads(struct roster *roster, struct program *program,
			   const struct event *event)
{
	bool was_known = model__process(roster->model, event->pid);

	if (!program->exited)
		model__apply(roster->model, event);
	const struct thread *leader = model__thread(roster->model, event->pid);

	if (leader && leader->process->pid == event->pid)
		set_name(program, leader->comm);
	if (event->type == EVENT_EXIT && !model__process(roster->model, event->pid) &&
	    (was_known || event->pid == event->tid)) {
		program->exited = true;
		program->exit_ns = event->time_ns;
	}
}

void roster__apply(struct roster *roster, const struct event *event)
{
	struct program *program;

	switch (event->type) {
	case EVENT_SAMPLE:
		program = program_for(roster, event);
		if (event->pid == event->tid && !program->name[0])
			set_name(program, event->sample.comm);
		break;
	case EVENT_CMDLINE:
		set_command(program_for(roster, event), event->cmdline);
		break;
	case EVENT_EXEC:
		program = program_for(roster, event);
		program->execs++;
		set_command(program, event->exec.path);
		follow_threads(roster, program, event);
		break;
	case EVENT_FORK:
	case EVENT_COMM:
	case EVENT_EXIT:
		follow_threads(roster, program_for(roster, event), event);
		break;
	default:
		break;
	}
}

void roster__sweep(struct roster *roster, uint64_t before_ns)
{
	VEC(uint32_t) ended = { 0 };

	u64map_for_each(entry, &roster->programs) {
		const struct program *program = entry->pointer;

		if (program->exited && program->exit_ns < before_ns)
			vec_push(&ended, entry->key);
	}
	vec_for_each(pid, &ended) {
		program__free(find(roster, *pid));
		u64map__remove(&roster->programs, *pid);
	}
	vec_free(&ended);
}

bool roster__thread_has_exited(const struct roster *roster, int32_t pid, int32_t tid)
{
	const struct thread *thread = model__thread(roster->model, tid);

	return model__process(roster->model, pid) && (!thread || thread->process->pid != pid);
}
