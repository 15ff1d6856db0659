#include "tui/lister.h"

#include "base/log.h"
#include "base/pool.h"
#include "base/thread.h"

struct tagged {
	struct annotation *annotation;
	uint64_t tag;
};

struct lister {
	struct job job;
	struct pool *pool; /* never tended, so it has one thread */
	pthread_mutex_t lock;
	struct tagged waiting, finished;
	bool is_working;
	/* That thread's. */
	struct finder *own_finder;
	struct file_cache *files;
	struct listing_options options;
};

/* Hands in what was listed, and gives the next to list. */
static struct tagged exchange(struct lister *lister, struct tagged done)
{
	LOCKED(&lister->lock);

	if (done.annotation) {
		annotation__free(lister->finished.annotation);
		lister->finished = done;
	}
	lister->is_working = lister->waiting.annotation;
	return (struct tagged){ MOVE(lister->waiting.annotation), lister->waiting.tag };
}

static void run(struct job *job, bool cancelled)
{
	struct lister *lister = container_of(job, struct lister, job);

	log_mute_warnings(true);
	for (struct tagged next = { 0 }; !cancelled && (next = exchange(lister, next)).annotation;)
		annotation__list(next.annotation, lister->files, &lister->options);
}

struct lister *lister__new(struct finder *finder, struct source_search sources,
			   struct listing_options options)
{
	static const struct search_options everywhere;
	struct lister *lister = xcalloc(1, sizeof(*lister));

	lister->job.run = run;
	lister->pool = pool__new();
	lister->own_finder = finder ? NULL : finder__new(&everywhere);
	lister->files = file_cache__new(finder ?: lister->own_finder, sources);
	lister->options = options;
	return lister;
}

bool lister__free(struct lister *lister)
{
	if (!pool__free(lister->pool))
		return false;
	annotation__free(lister->waiting.annotation);
	annotation__free(lister->finished.annotation);
	file_cache__free(lister->files);
	finder__free(lister->own_finder);
	free(lister);
	return true;
}

void lister__submit(struct lister *lister, struct annotation *annotation, uint64_t tag)
{
	LOCKED(&lister->lock);

	annotation__free(lister->waiting.annotation);
	lister->waiting = (struct tagged){ annotation, tag };
	if (!lister->is_working)
		pool__submit(lister->pool, &lister->job);
	lister->is_working = true;
}

struct annotation *lister__take(struct lister *lister, uint64_t *tag)
{
	LOCKED(&lister->lock);

	if (lister->finished.annotation)
		*tag = lister->finished.tag;
	return MOVE(lister->finished.annotation);
}

bool lister__is_busy(struct lister *lister)
{
	LOCKED(&lister->lock);

	return lister->is_working || lister->finished.annotation;
}
