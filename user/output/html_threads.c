#include "output/html_threads.h"

struct thread_key {
	uint32_t process;
	int32_t tid;
};

struct thread_life {
	const char *name; /* NULL without samples */
	uint64_t start_ns, end_ns;
	bool started, ended;
};

void html_threads__init(struct html_threads *threads)
{
	*threads = (struct html_threads){ .keys = INTERN_OF(struct thread_key) };
}

void html_threads__release(struct html_threads *threads)
{
	intern__clear(&threads->keys);
	vec_free(&threads->lives);
}

static uint32_t find_thread(struct html_threads *threads, uint32_t process, int32_t tid)
{
	uint32_t id = intern__add(&threads->keys, &(struct thread_key){ process, tid });

	vec_extend(&threads->lives, (size_t)id + 1);
	return id;
}

void html_threads__note_life(struct html_threads *threads, uint32_t process,
			     const struct event *event, uint64_t time_ns)
{
	size_t known = threads->keys.count;
	uint32_t id = find_thread(threads, process, event->tid);
	struct thread_life *life = &threads->lives.items[id];

	life->ended = event->type == EVENT_EXIT;
	if (life->ended) {
		life->end_ns = time_ns;
	} else if (id == known && !event->synthesized) {
		life->started = true;
		life->start_ns = time_ns;
	}
}

uint32_t html_threads__note_sample(struct html_threads *threads, uint32_t process, int32_t tid,
				   const char *name)
{
	uint32_t id = find_thread(threads, process, tid);

	threads->lives.items[id].name = name;
	return id;
}

void html_threads__write(const struct html_threads *threads, struct json *json, const char *key)
{
	json__open(json, key, '[');
	for (uint32_t id = 0; id < threads->keys.count; id++) {
		const struct thread_key *thread = intern__item(&threads->keys, id);
		const struct thread_life *life = &threads->lives.items[id];

		if (!life->name) {
			json__null(json, NULL);
			continue;
		}
		json__open(json, NULL, '{');
		json__u64(json, "process", thread->process);
		json__i64(json, "tid", thread->tid);
		json__string(json, "name", life->name);
		if (life->started)
			json__u64(json, "start", life->start_ns);
		if (life->ended)
			json__u64(json, "end", life->end_ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}
