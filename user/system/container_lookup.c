#include "system/container_lookup.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/pool.h"
#include "system/container_files.h"

#define WAITING_SHARE 10 /* one part in so many */
#define MAX_QUEUED 1024
#define FIRST_RETRY_NS (50 * NS_PER_MS)
#define LONGEST_RETRY_NS (60 * NS_PER_SEC)
#define OVERDUE_NS (3 * NS_PER_SEC)

/* What users control has its own threads, so that it cannot hold up the system's containers. */
struct reader {
	struct pool *pool;
	atomic_size_t queued;
	uint64_t credit_ns, credited_ns; /* how long a caller may wait, as of that time */
	bool has_warned;
};

struct container_readers {
	struct reader system, users;
	uint64_t patience_ns;
};

/* The lookup and the reader's thread each hold it. */
struct reading {
	struct job job;
	struct reader *reader;
	struct container_path where;
	atomic_int holders;
	uint64_t started_ns;
	sem_t done; /* the fields below are then final */
	char *names;
	bool is_complete;
};

struct container_lookup {
	struct reader *reader;
	char *cgroup; /* NULL once there is nothing more to learn */
	char *names;
	struct reading *reading;
	uint64_t retry_ns, pause_ns;
};

struct container_readers *container_readers__new(uint64_t patience_ns)
{
	struct container_readers *readers = xcalloc(1, sizeof(*readers));

	readers->system.pool = pool__new();
	readers->users.pool = pool__new();
	readers->system.credit_ns = readers->users.credit_ns = readers->patience_ns = patience_ns;
	return readers;
}

void container_readers__free(struct container_readers *readers)
{
	if (!readers)
		return;
	bool system_ended = pool__free(readers->system.pool);

	if (pool__free(readers->users.pool) && system_ended)
		free(readers);
}

static void release(struct reading *reading)
{
	if (!reading || --reading->holders)
		return;
	sem_destroy(&reading->done);
	free(reading->names);
	free(reading);
}

static void read_names(struct job *job, bool cancelled)
{
	struct reading *reading = container_of(job, struct reading, job);
	struct container_names names = { 0 };

	if (!cancelled && reading->holders > 1) {
		AUTO(close) int root = container_files__open_root();

		reading->is_complete = container_files__read(root, &reading->where, &names);
	}
	reading->names = container_names__pack(&names);
	reading->reader->queued--;
	sem_post(&reading->done);
	release(reading);
}

static void start_reading(struct container_lookup *lookup, uint64_t now)
{
	struct reader *reader = lookup->reader;

	lookup->retry_ns = now + lookup->pause_ns;
	lookup->pause_ns = min_u64(2 * lookup->pause_ns, LONGEST_RETRY_NS);
	if (reader->queued >= MAX_QUEUED)
		return;
	lookup->reading = xmalloc(sizeof(*lookup->reading));
	*lookup->reading = (struct reading){
		{ read_names }, reader, container_path__parse(lookup->cgroup), 2, now
	};
	sem_init(&lookup->reading->done, 0, 0);
	reader->queued++;
	pool__submit(reader->pool, &lookup->reading->job);
}

/* What was known stays, should the files have gone since. */
static void take_reading(struct container_lookup *lookup)
{
	struct reading *reading = MOVE(lookup->reading);

	if (*reading->names) {
		free(lookup->names);
		lookup->names = MOVE(reading->names);
	}
	if (reading->is_complete)
		free(MOVE(lookup->cgroup));
	release(reading);
}

static void wait_for_reading(struct container_lookup *lookup, uint64_t now, uint64_t patience_ns)
{
	struct reader *reader = lookup->reader;
	uint64_t earned_ns = (now - reader->credited_ns) / WAITING_SHARE;
	uint64_t deadline_ns = now + min_u64(reader->credit_ns + earned_ns, patience_ns);
	struct timespec deadline = { deadline_ns / NS_PER_SEC, deadline_ns % NS_PER_SEC };
	int err;

	do
		err = sem_clockwait(&lookup->reading->done, CLOCK_MONOTONIC, &deadline);
	while (err && errno == EINTR);
	if (!err)
		take_reading(lookup);
	reader->credited_ns = monotonic_ns();
	reader->credit_ns = deadline_ns - min_u64(reader->credited_ns, deadline_ns);
}

struct container_lookup *container_lookup__start(struct container_readers *readers,
						 const char *cgroup)
{
	struct container_path where = container_path__parse(cgroup);

	if (!*where.id && !*where.pod_uid)
		return NULL;
	struct container_lookup *lookup = xmalloc(sizeof(*lookup));
	uint64_t now = monotonic_ns();

	*lookup = (struct container_lookup){ where.user ? &readers->users : &readers->system,
					     xstrdup(cgroup), .pause_ns = FIRST_RETRY_NS };
	start_reading(lookup, now);
	if (lookup->reading)
		wait_for_reading(lookup, now, readers->patience_ns);
	return lookup;
}

void container_lookup__free(struct container_lookup *lookup)
{
	if (!lookup)
		return;
	release(lookup->reading);
	free(lookup->cgroup);
	free(lookup->names);
	free(lookup);
}

/* It may be queued behind another that is stuck, or be stuck itself. */
static void tend_reading(const struct container_lookup *lookup)
{
	struct reader *reader = lookup->reader;

	pool__tend(reader->pool);
	if (reader->has_warned || monotonic_ns() < lookup->reading->started_ns + OVERDUE_NS)
		return;
	reader->has_warned = true;
	log_warning(
		"the files that name the container %s do not answer, so it is shown by its id; look for a hung mount in its runtime's folders",
		lookup->cgroup);
}

const char *container_lookup__names(struct container_lookup *lookup)
{
	if (lookup->reading && !sem_trywait(&lookup->reading->done))
		take_reading(lookup);
	else if (lookup->reading)
		tend_reading(lookup);
	else if (lookup->cgroup && monotonic_ns() >= lookup->retry_ns)
		start_reading(lookup, monotonic_ns());
	return lookup->names ?: "";
}
