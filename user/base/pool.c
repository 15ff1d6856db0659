#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/thread.h"

#define MAX_THREADS 64
#define STALL_NS (20 * NS_PER_MS)
#define STOP_PATIENCE_NS NS_PER_SEC

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t work, finished;
	struct job *first, **last;
	pthread_t threads[MAX_THREADS];
	size_t thread_count, running;
	uint64_t moved_ns; /* when a job last started, or joined an empty queue */
	bool stopping;
};

static struct job *take(struct pool *pool)
{
	struct job *job = pool->first;

	if (job && !(pool->first = job->next))
		pool->last = &pool->first;
	return job;
}

static void *work(void *argument)
{
	struct pool *pool = argument;

	pthread_mutex_lock(&pool->lock);
	while (pool->first || !pool->stopping) {
		struct job *job = take(pool);
		bool cancelled = pool->stopping;

		if (!job) {
			pthread_cond_wait(&pool->work, &pool->lock);
			continue;
		}
		pool->running++;
		pool->moved_ns = monotonic_ns();
		pthread_mutex_unlock(&pool->lock);
		job->run(job, cancelled);
		pthread_mutex_lock(&pool->lock);
		pool->running--;
		pthread_cond_signal(&pool->finished);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void add_thread(struct pool *pool)
{
	if (pool->thread_count < MAX_THREADS &&
	    !thread_start(&pool->threads[pool->thread_count], work, pool))
		pool->thread_count++;
}

struct pool *pool__new(void)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pool->last = &pool->first;
	return pool;
}

bool pool__free(struct pool *pool)
{
	if (!pool)
		return true;
	uint64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS;

	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->work);
	while ((pool->running || pool->first) &&
	       wait_until(&pool->finished, &pool->lock, deadline_ns))
		;
	bool stuck = pool->running || pool->first;

	pthread_mutex_unlock(&pool->lock);
	if (stuck)
		return false;
	for (size_t i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool);
	return true;
}

void pool__submit(struct pool *pool, struct job *job)
{
	LOCKED(&pool->lock);

	if (!pool->first)
		pool->moved_ns = monotonic_ns();
	job->next = NULL;
	*pool->last = job;
	pool->last = &job->next;
	if (!pool->thread_count)
		add_thread(pool);
	pthread_cond_signal(&pool->work);
}

void pool__tend(struct pool *pool)
{
	LOCKED(&pool->lock);

	if (pool->first && !pool->stopping && pool->running == pool->thread_count &&
	    monotonic_ns() - pool->moved_ns > STALL_NS)
		add_thread(pool);
}

bool pool__is_settled(struct pool *pool, uint64_t patience_ns)
{
	LOCKED(&pool->lock);
	bool overdue = monotonic_ns() - pool->moved_ns > patience_ns;

	/* With every thread stuck, the queue will not move either. */
	if (pool->first)
		return overdue && pool->running == MAX_THREADS;
	return !pool->running || overdue;
}
