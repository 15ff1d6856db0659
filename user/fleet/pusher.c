/*
 * The recordings themselves are the backlog: one is unsent for as long as its mark exists. When it
 * takes several requests, the mark holds `1 N`, the format and how many of its profiles are done
 * with, so that a restart repeats at most the request that was under way. Whoever removes a mark
 * counts the outcome, since --max-size may remove the recording at any time.
 */
#include "fleet/pusher.h"

#include <errno.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

#define MARK_FORMAT "1 "

struct pusher {
	const struct push_options *options;
	const struct spool *spool;
	struct uplink *uplink;
	pthread_t thread;
	bool joined;

	/* The thread's own. */
	struct stem
		held; /* this and all before it were refused for who we are, not what they hold */
	bool warned_of_age, warned_of_size, gave_up;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool has_news, is_finishing, is_cancelled, has_ended;
	struct push_counts counts;
};

struct parcel {
	const struct stem *stem;
	const struct source_info *info;
	struct service_profiles profiles;
	size_t done;
};

static size_t read_mark(const struct pusher *pusher, const struct stem *stem)
{
	AUTO(close) int fd = spool__read(pusher->spool, stem, SUFFIX_UNSENT);
	char text[32] = "";
	uint64_t done;

	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0 ||
	    strncmp(text, MARK_FORMAT, strlen(MARK_FORMAT)))
		return 0;
	text[strcspn(text, "\n")] = 0;
	return parse_u64(text + strlen(MARK_FORMAT), &done) ? 0 : done;
}

static bool is_unsent(const struct pusher *pusher, const struct stem *stem)
{
	return spool__size(pusher->spool, stem, SUFFIX_UNSENT) >= 0 &&
	       spool__size(pusher->spool, stem, SUFFIX_FINISHED) >= 0;
}

static void write_mark(const struct pusher *pusher, const struct parcel *parcel)
{
	AUTO(close) int fd = spool__create(pusher->spool, parcel->stem, SUFFIX_TEMPORARY);

	if (fd < 0 || dprintf(fd, MARK_FORMAT "%zu\n", parcel->done) < 0 ||
	    !is_unsent(pusher, parcel->stem) ||
	    spool__rename(pusher->spool, parcel->stem, SUFFIX_TEMPORARY, SUFFIX_UNSENT))
		spool__remove(pusher->spool, parcel->stem, SUFFIX_TEMPORARY);
}

static void settle(struct pusher *pusher, const struct stem *stem, uint64_t *count)
{
	LOCKED(&pusher->lock);

	*count += spool__remove(pusher->spool, stem, SUFFIX_UNSENT);
}

static bool expire(struct pusher *pusher, const struct parcel *parcel)
{
	uint64_t max_age_ns = pusher->options->max_age_ns;

	if (!max_age_ns || realtime_ns() < parcel->info->start_realtime_ns + max_age_ns)
		return false;
	if (!pusher->warned_of_age)
		log_warning(
			"%s%s has waited longer than --push-max-age; it and others as old stay on disk, unsent",
			parcel->stem->text, SUFFIX_FINISHED);
	pusher->warned_of_age = true;
	settle(pusher, parcel->stem, &pusher->counts.expired);
	return true;
}

/* The end of the agent cuts a pause short, for one last try. */
static void pause_for(struct pusher *pusher, uint64_t pause_ns)
{
	uint64_t deadline_ns = monotonic_ns() + pause_ns;
	LOCKED(&pusher->lock);

	pusher->gave_up = pusher->is_finishing;
	while (!pusher->is_finishing && wait_until(&pusher->changed, &pusher->lock, deadline_ns))
		;
}

static void count_request(struct pusher *pusher, const struct uplink_result *result)
{
	LOCKED(&pusher->lock);

	pusher->counts.requests++;
	pusher->counts.curl_cpu_ns += result->curl_cpu_ns;
	if (result->verdict == VERDICT_ACCEPTED)
		pusher->counts.success_realtime_ns = realtime_ns();
	else
		pusher->counts.failures++;
}

static bool must_stop(struct pusher *pusher)
{
	LOCKED(&pusher->lock);

	return pusher->gave_up || pusher->is_cancelled;
}

/* A part is that large only if one stack is, and the server would say "later" for ever. */
static bool is_oversized(struct pusher *pusher, const struct service_profile *profile)
{
	if (profile->plain_size < PYROSCOPE_MAX_REQUEST - 128 * KIB)
		return false;
	if (!pusher->warned_of_size)
		log_warning("a stack of %s is too large for the server, and is not sent",
			    profile->service);
	pusher->warned_of_size = true;
	return true;
}

static enum verdict send_next(struct pusher *pusher, struct parcel *parcel)
{
	struct bytes body = { 0 };

	if (is_oversized(pusher, &parcel->profiles.items[parcel->done])) {
		parcel->done++;
		return VERDICT_REJECTED;
	}
	size_t end = pyroscope__request(&parcel->profiles, parcel->done, parcel->info->hostname,
					&pusher->options->labels, &body);
	struct uplink_result result = uplink__send(pusher->uplink, &body);

	vec_free(&body);
	count_request(pusher, &result);
	if (result.verdict == VERDICT_LATER) {
		pause_for(pusher, result.pause_ns);
	} else if (result.verdict != VERDICT_MISCONFIGURED) {
		parcel->done = end;
		if (end < parcel->profiles.count)
			write_mark(pusher, parcel);
	}
	return result.verdict;
}

static void send_parcel(struct pusher *pusher, struct parcel *parcel)
{
	uint64_t *outcome = &pusher->counts.delivered;

	while (parcel->done < parcel->profiles.count) {
		if (must_stop(pusher) || !is_unsent(pusher, parcel->stem) || expire(pusher, parcel))
			return;
		enum verdict verdict = send_next(pusher, parcel);

		if (verdict == VERDICT_MISCONFIGURED) {
			pusher->held = *parcel->stem;
			return;
		}
		if (verdict == VERDICT_ACCEPTED) {
			pusher->held = (struct stem){ 0 };
			pusher->warned_of_age = false;
		} else if (verdict != VERDICT_LATER) {
			outcome = verdict == VERDICT_EXPIRED ? &pusher->counts.expired
							     : &pusher->counts.rejected;
		}
	}
	settle(pusher, parcel->stem, outcome);
}

static void send_recording(struct pusher *pusher, const struct stem *stem)
{
	AUTO(free) char *path = spool__path(pusher->spool, stem, SUFFIX_FINISHED);
	AUTO(close) int fd = spool__read(pusher->spool, stem, SUFFIX_FINISHED);
	AUTO(reader__free) struct reader *reader = NULL;

	if (fd < 0 && fd != -ENOENT)
		log_error("cannot read %s: %s", path, strerror(-fd));
	if (fd < 0 || reader__new(fd, path, NULL, 0, &reader)) {
		settle(pusher, stem, &pusher->counts.unreadable);
		return;
	}
	struct parcel parcel = { stem, reader__info(reader), .done = read_mark(pusher, stem) };

	if (expire(pusher, &parcel) || strcmp(stem->text, pusher->held.text) <= 0)
		return;
	/* Of profiles with equal labels and time, the server would keep one. */
	const char *service = series_labels__find(&pusher->options->labels, "service_name");

	if (service_profiles__read(&parcel.profiles, reader, PYROSCOPE_PART_LIMITS, service))
		settle(pusher, stem, &pusher->counts.unreadable);
	else
		send_parcel(pusher, &parcel);
	service_profiles__release(&parcel.profiles);
}

static void send_backlog(struct pusher *pusher)
{
	AUTO(stems__release) struct stems stems = { 0 };

	spool__list(pusher->spool, SUFFIX_UNSENT, &stems);
	vec_for_each(stem, &stems)
		if (!must_stop(pusher) && is_unsent(pusher, stem))
			send_recording(pusher, stem);
}

static bool wait_for_news(struct pusher *pusher)
{
	LOCKED(&pusher->lock);

	while (!pusher->has_news && !pusher->is_finishing)
		pthread_cond_wait(&pusher->changed, &pusher->lock);
	pusher->has_ended = !pusher->has_news;
	pusher->has_news = false;
	pthread_cond_broadcast(&pusher->changed);
	return !pusher->has_ended;
}

static void *run(void *argument)
{
	struct pusher *pusher = argument;

	/* Capabilities belong to a thread. Under a user other than root, curl then gets none. */
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
	while (wait_for_news(pusher)) {
		bool was_holding = pusher->held.text[0];

		send_backlog(pusher);
		if (was_holding && !pusher->held.text[0])
			send_backlog(pusher);
		malloc_trim(0);
	}
	return NULL;
}

int pusher__start(const struct push_options *options, const struct spool *spool,
		  struct uplink *uplink, struct pusher **out)
{
	AUTO(free) struct pusher *pusher = xmalloc(sizeof(*pusher));

	*pusher = (struct pusher){ options, spool, uplink, .has_news = true };
	int err = thread_start(&pusher->thread, run, pusher);

	if (err)
		return log_fail(err, "cannot start a thread: %s", strerror(-err));
	*out = MOVE(pusher);
	return 0;
}

void pusher__wake(struct pusher *pusher)
{
	LOCKED(&pusher->lock);

	pusher->has_news = true;
	pthread_cond_broadcast(&pusher->changed);
}

static void wait_for_end(struct pusher *pusher, uint64_t deadline_ns)
{
	LOCKED(&pusher->lock);

	pusher->is_finishing = pusher->has_news = true;
	pthread_cond_broadcast(&pusher->changed);
	while (!pusher->has_ended && wait_until(&pusher->changed, &pusher->lock, deadline_ns))
		;
	pusher->is_cancelled = true;
}

void pusher__finish(struct pusher *pusher, uint64_t patience_ns)
{
	if (pusher->joined)
		return;
	wait_for_end(pusher, monotonic_ns() + patience_ns);
	uplink__cancel(pusher->uplink);
	pthread_join(pusher->thread, NULL);
	pusher->joined = true;
}

void pusher__free(struct pusher *pusher)
{
	if (pusher)
		pusher__finish(pusher, 0);
	free(pusher);
}

struct push_counts pusher__counts(struct pusher *pusher)
{
	AUTO(stems__release) struct stems stems = { 0 };
	LOCKED(&pusher->lock);
	struct push_counts counts = pusher->counts;

	spool__list(pusher->spool, SUFFIX_UNSENT, &stems);
	vec_for_each(stem, &stems)
		counts.backlog += spool__size(pusher->spool, stem, SUFFIX_FINISHED) >= 0;
	return counts;
}
