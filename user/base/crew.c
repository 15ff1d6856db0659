#include "base/crew.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"

#define ITEMS_AT_ONCE 4

struct crew {
	pthread_mutex_t lock;
	pthread_cond_t has_task, is_idle;
	pthread_t threads[CREW_MAX_MEMBERS];
	size_t thread_count;
	bool is_ending;
	/* The task. A thread that wakes late finds no free place, so it is never waited for. */
	size_t places, working, count;
	void (*work)(void *context, size_t member, size_t item);
	void *context;
	atomic_size_t next;
};

static void take_items(struct crew *crew, size_t member)
{
	for (size_t first; (first = atomic_fetch_add(&crew->next, ITEMS_AT_ONCE)) < crew->count;)
		for (size_t item = first; item < min_u64(first + ITEMS_AT_ONCE, crew->count);
		     item++)
			crew->work(crew->context, member, item);
}

static void *run(void *context)
{
	struct crew *crew = context;
	LOCKED(&crew->lock);

	while (!crew->is_ending) {
		if (!crew->places) {
			pthread_cond_wait(&crew->has_task, &crew->lock);
			continue;
		}
		size_t member = crew->places--;

		crew->working++;
		pthread_mutex_unlock(&crew->lock);
		take_items(crew, member);
		pthread_mutex_lock(&crew->lock);
		if (!--crew->working)
			pthread_cond_signal(&crew->is_idle);
	}
	return NULL;
}

void crew__run(struct crew *crew, size_t members, size_t count,
	       void (*work)(void *context, size_t member, size_t item), void *context)
{
	while (crew->thread_count + 1 < members &&
	       !thread_start(&crew->threads[crew->thread_count], run, crew))
		crew->thread_count++;
	pthread_mutex_lock(&crew->lock);
	crew->places = members - 1;
	crew->count = count;
	crew->work = work;
	crew->context = context;
	crew->next = 0;
	pthread_cond_broadcast(&crew->has_task);
	pthread_mutex_unlock(&crew->lock);
	take_items(crew, 0);
	LOCKED(&crew->lock);

	for (crew->places = 0; crew->working;)
		pthread_cond_wait(&crew->is_idle, &crew->lock);
}

struct crew *crew__new(void)
{
	return xcalloc(1, sizeof(struct crew));
}

void crew__free(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->is_ending = true;
	pthread_cond_broadcast(&crew->has_task);
	pthread_mutex_unlock(&crew->lock);
	for (size_t i = 0; i < crew->thread_count; i++)
		pthread_join(crew->threads[i], NULL);
	free(crew);
}
