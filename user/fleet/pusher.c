/*
 * The recordings themselves are the backlog: one is unsent for as long as its mark exists. When it
 * takes several requests, the mark holds `F N`, the protocol's format and how many of its items
 * are done with, so that a restart repeats at most the request that was under way. Whoever removes
 * a mark counts the outcome, since --max-size may remove the recording at any time.
 */
#include "fleet/pusher.h"

#include <errno.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

#define SMALLEST_PART (16 * KIB)

struct pusher {
	const struct push_options *options;
	const struct spool *spool;
	struct uplink *uplink;
	const struct protocol *protocol;
	pthread_t thread;
	bool joined;

	/* The thread's own. */
	struct stem
		held; /* this and all before it were refused for who we are, not what they hold */
	struct u64map set_aside; /* by key_of: those that wait for the next run */
	struct part_limits limits;
	bool warned_of_age, warned_of_size, had_last_try, gave_up;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool has_news, is_finishing, is_cancelled, has_ended;
	uint64_t end_ns; /* of its patience, once it is finishing */
	struct push_counts counts;
};

struct parcel {
	const struct stem *stem;
	const struct source_info *info;
	size_t done;
	uint64_t *outcome; /* one of the counts */
};

static uint64_t key_of(const struct stem *stem)
{
	return hash_bytes(stem->text, strlen(stem->text));
}

static bool is_kept_back(const struct pusher *pusher, const struct stem *stem)
{
	return strcmp(stem->text, pusher->held.text) <= 0 ||
	       u64map__get(&pusher->set_aside, key_of(stem));
}

static size_t read_mark(const struct pusher *pusher, const struct stem *stem)
{
	AUTO(close) int fd = spool__read(pusher->spool, stem, SUFFIX_UNSENT);
	const char *format = pusher->protocol->mark_format;
	char text[32] = "";
	uint64_t done;

	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0 ||
	    strncmp(text, format, strlen(format)))
		return 0;
	text[strcspn(text, "\n")] = 0;
	return parse_u64(text + strlen(format), &done) ? 0 : done;
}

static bool is_unsent(const struct pusher *pusher, const struct stem *stem)
{
	return spool__size(pusher->spool, stem, SUFFIX_UNSENT) >= 0 &&
	       spool__size(pusher->spool, stem, SUFFIX_FINISHED) >= 0;
}

static void write_mark(const struct pusher *pusher, const struct parcel *parcel)
{
	AUTO(close) int fd = spool__create(pusher->spool, parcel->stem, SUFFIX_TEMPORARY);

	if (fd < 0 || dprintf(fd, "%s%zu\n", pusher->protocol->mark_format, parcel->done) < 0 ||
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

/* The end of the agent cuts a pause short for one last try, though not the server's part of it. */
static void pause_after(struct pusher *pusher, const struct uplink_result *result)
{
	uint64_t now = monotonic_ns(), allowed_ns = now + result->asked_ns;
	LOCKED(&pusher->lock);
	bool was_last = pusher->had_last_try || (pusher->is_finishing && !result->asked_ns);

	while (!pusher->is_finishing &&
	       wait_until(&pusher->changed, &pusher->lock, now + result->pause_ns))
		;
	if (!pusher->is_finishing)
		return;
	pusher->had_last_try = true;
	pusher->gave_up = was_last || allowed_ns > pusher->end_ns;
	while (!pusher->gave_up && wait_until(&pusher->changed, &pusher->lock, allowed_ns))
		;
}

static void count_request(struct pusher *pusher, const struct uplink_result *result)
{
	LOCKED(&pusher->lock);

	pusher->counts.requests++;
	pusher->counts.curl_cpu_ns += result->curl_cpu_ns;
	if (verdict__was_received(result->verdict))
		pusher->counts.success_realtime_ns = realtime_ns();
	else
		pusher->counts.failures++;
}

static bool must_stop(struct pusher *pusher)
{
	LOCKED(&pusher->lock);

	return pusher->gave_up || pusher->is_cancelled;
}

static enum verdict send_once(struct pusher *pusher, const struct push_request *request)
{
	if (!request->body.count) {
		if (!pusher->warned_of_size)
			log_warning("a stack is too large for the server, and is not sent");
		pusher->warned_of_size = true;
		return VERDICT_REJECTED;
	}
	struct uplink_result result = uplink__send(pusher->uplink, request);

	count_request(pusher, &result);
	if (result.verdict == VERDICT_LATER)
		pause_after(pusher, &result);
	return result.verdict;
}

/* Gives VERDICT_LATER only if the parcel is not to be sent any more. */
static enum verdict send_request(struct pusher *pusher, const struct parcel *parcel,
				 const struct push_request *request)
{
	enum verdict verdict = VERDICT_LATER;

	while (verdict == VERDICT_LATER && !must_stop(pusher) && is_unsent(pusher, parcel->stem) &&
	       !expire(pusher, parcel))
		verdict = send_once(pusher, request);
	if (verdict == VERDICT_TOO_LARGE && pusher->limits.plain_size <= SMALLEST_PART)
		return VERDICT_FAILED;
	return verdict;
}

/* Whether the request is done with, for better or worse. */
static bool take_verdict(struct pusher *pusher, struct parcel *parcel, enum verdict verdict)
{
	if (verdict__was_received(verdict)) {
		pusher->held = (struct stem){ 0 };
		pusher->warned_of_age = false;
	}
	switch (verdict) {
	case VERDICT_ACCEPTED:
	case VERDICT_WARNED:
		return true;
	case VERDICT_EXPIRED:
		parcel->outcome = &pusher->counts.expired;
		return true;
	case VERDICT_PARTLY_REJECTED:
	case VERDICT_REJECTED:
		parcel->outcome = &pusher->counts.rejected;
		return true;
	case VERDICT_MISCONFIGURED:
		pusher->held = *parcel->stem;
		return false;
	case VERDICT_FAILED:
		u64map__set(&pusher->set_aside, key_of(parcel->stem), true);
		return false;
	case VERDICT_TOO_LARGE:
		pusher->limits.plain_size /= 2;
		return false;
	default:
		return false;
	}
}

static void send_parcel(struct pusher *pusher, struct parcel *parcel,
			const struct push_requests *requests)
{
	vec_for_each(request, requests) {
		if (!take_verdict(pusher, parcel, send_request(pusher, parcel, request)))
			return;
		parcel->done = request->end;
		if (request + 1 < requests->items + requests->count)
			write_mark(pusher, parcel);
	}
	settle(pusher, parcel->stem, parcel->outcome);
}

/* A lack of descriptors or memory passes, and is no reason to give a recording up. */
static bool is_passing(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM;
}

static void send_recording(struct pusher *pusher, const struct stem *stem)
{
	AUTO(free) char *path = spool__path(pusher->spool, stem, SUFFIX_FINISHED);
	AUTO(close) int fd = spool__read(pusher->spool, stem, SUFFIX_FINISHED);
	AUTO(reader__free) struct reader *reader = NULL;
	AUTO(push_requests__release) struct push_requests requests = { 0 };

	if (fd < 0 && fd != -ENOENT)
		log_error("cannot read %s: %s", path, strerror(-fd));
	if (fd < 0 || reader__new(fd, path, NULL, 0, &reader)) {
		if (!is_passing(fd))
			settle(pusher, stem, &pusher->counts.unreadable);
		return;
	}
	struct parcel parcel = { stem, reader__info(reader), read_mark(pusher, stem),
				 &pusher->counts.delivered };
	const struct packing packing = { reader, &pusher->options->labels, parcel.done,
					 pusher->limits, pusher->options->may_compress };

	if (expire(pusher, &parcel) || is_kept_back(pusher, stem))
		return;
	if (pusher->protocol->pack(&packing, &requests))
		settle(pusher, stem, &pusher->counts.unreadable);
	else
		send_parcel(pusher, &parcel, &requests);
}

static void send_backlog(struct pusher *pusher)
{
	AUTO(stems__release) struct stems stems = { 0 };

	spool__list(pusher->spool, SUFFIX_UNSENT, &stems);
	vec_for_each(stem, &stems) {
		/* Only its age could change anything, and that is in its header. */
		if (is_kept_back(pusher, stem) && !pusher->options->max_age_ns)
			continue;
		/* Once more, whenever the server has asked for smaller requests. */
		for (size_t tried = 0; tried != pusher->limits.plain_size && !must_stop(pusher) &&
				       is_unsent(pusher, stem);) {
			tried = pusher->limits.plain_size;
			send_recording(pusher, stem);
		}
	}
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
	u64map__clear(&pusher->set_aside);
	return NULL;
}

int pusher__start(const struct push_options *options, const struct spool *spool,
		  struct uplink *uplink, struct pusher **out)
{
	AUTO(free) struct pusher *pusher = xmalloc(sizeof(*pusher));

	*pusher = (struct pusher){ options,
				   spool,
				   uplink,
				   uplink__protocol(uplink),
				   .limits = DEFAULT_PART_LIMITS,
				   .has_news = true };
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
	pusher->end_ns = deadline_ns;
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
