#include "profile/origins.h"

#include "base/intern.h"
#include "base/text.h"
#include "model/model.h"
#include "profile/cgroup.h"

#define KTHREADD_PID 2

/* A cgroup's path and its container's names, as texts. */
struct place {
	uint32_t cgroup, container;
};

struct origins {
	const char *only_service;
	struct model *model;
	struct strings texts;
	struct intern places, origins; /* equal texts have equal pointers */
	VEC(struct origin) by_place; /* with no service, if that is each process's name */
};

struct origins *origins__new(const char *only_service)
{
	struct origins origins = { only_service, model__new(), .places = INTERN_OF(struct place),
				   .origins = INTERN_OF(struct origin) };

	return xmemdup(&origins, sizeof(origins));
}

void origins__free(struct origins *origins)
{
	if (!origins)
		return;
	model__free(origins->model);
	strings__clear(&origins->texts);
	intern__clear(&origins->places);
	intern__clear(&origins->origins);
	vec_free(&origins->by_place);
	free(origins);
}

static uint32_t add_text(struct origins *origins, const char *text)
{
	return strings__add(&origins->texts, text, strlen(text));
}

static const char *keep(struct origins *origins, const char *text)
{
	char safe[1024];

	snprintf(safe, sizeof(safe), "%s", text);
	text_sanitize(safe);
	return strings__text(&origins->texts, add_text(origins, safe));
}

static bool remove_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text) - strlen(suffix);

	if (strlen(text) <= strlen(suffix) || strcmp(text + length, suffix))
		return false;
	text[length] = 0;
	return true;
}

/* NULL unless it is a container or a unit that lasts, which a login session does not. */
static char *service_of_path(const char *path)
{
	static const char *const passing[] = { "session-",	 "run-",	"app-",
					       "vte-spawn-",	 "tmux-spawn-", "init.scope",
					       "libpod-conmon-", "crio-conmon-" };
	AUTO(free) char *name = cgroup_name(path);

	if (!*path || *name == '/')
		return NULL;
	for (size_t i = 0; strstr(name, ".scope") && i < ARRAY_SIZE(passing); i++)
		if (!strncmp(name, passing[i], strlen(passing[i])))
			return NULL;
	if (!remove_suffix(name, ".service"))
		remove_suffix(name, ".scope");
	return MOVE(name);
}

static struct origin origin_of_place(struct origins *origins, const struct sample_event *sample)
{
	struct container_path where = container_path__parse(sample->cgroup);
	struct container_names names = container_names__unpack(sample->container);
	AUTO(free)
	char *service =
		container_names__service(&names, where.pod_uid) ?: service_of_path(sample->cgroup);
	bool path_shows_runtime =
		strcmp(where.runtime, "kubepods") && strcmp(where.runtime, "container");

	return (struct origin){
		.service = origins->only_service || service
				   ? keep(origins, origins->only_service ?: service)
				   : NULL,
		.runtime = keep(origins, *names.runtime || !path_shows_runtime ? names.runtime
									       : where.runtime),
		.container_id = keep(origins, where.id),
		.container = keep(origins, *names.name ? names.name : where.name),
		.image = keep(origins, names.image),
		.namespace = keep(origins, names.namespace),
		.pod = keep(origins, names.pod),
		.pod_uid = keep(origins, where.pod_uid),
	};
}

static const char *name_of_process(const struct model *model, const struct event *event)
{
	const struct process *process = model__process(model, event->pid);
	const struct thread *leader = model__thread(model, event->pid);

	/* Kernel threads have hundreds of names, and each would be a series. */
	if (!event->sample.user_stack && process && !process->space->id &&
	    (process->ppid == KTHREADD_PID || process->pid == KTHREADD_PID))
		return "kernel";
	if (event->tid != event->pid && leader && leader->process == process && leader->comm[0])
		return leader->comm;
	return *event->sample.comm ? event->sample.comm : "[unknown]";
}

uint32_t origins__take(struct origins *origins, const struct event *event)
{
	if (event->type != EVENT_SAMPLE) {
		if (event->type != EVENT_MMAP)
			model__apply(origins->model, event);
		return 0;
	}
	struct place place = { add_text(origins, event->sample.cgroup),
			       add_text(origins, event->sample.container ?: "") };
	uint32_t id = intern__add(&origins->places, &place);

	if (id == origins->by_place.count)
		vec_push(&origins->by_place, origin_of_place(origins, &event->sample));
	struct origin origin = origins->by_place.items[id];

	origin.service = origin.service ?: keep(origins, name_of_process(origins->model, event));
	return intern__add(&origins->origins, &origin);
}

struct origin origins__get(const struct origins *origins, uint32_t id)
{
	return *(const struct origin *)intern__item(&origins->origins, id);
}
