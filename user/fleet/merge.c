#include "fleet/merge.h"

#include <errno.h>

#include "base/intern.h"
#include "base/log.h"

/* A sample may be this much older than the interval that holds it. */
#define SEAM_SLACK_NS (5 * NS_PER_SEC)
#define MODIFIED_SLACK_NS (60 * NS_PER_SEC)
/* Two readings of the distance between one boot's clocks agree this well. */
#define SAME_BOOT_NS (10 * NS_PER_MS)
#define MAX_LISTED 3

struct member {
	struct piece *piece;
	size_t order;
	struct source_info info; /* its strings are the merge's */
};

struct merge {
	struct source source;
	struct source_info info;
	struct read_outcome outcome;
	struct strings texts;
	VEC(struct member) members;
	struct source_info base; /* the earliest, whose clock is the merge's */
	uint64_t first_wall_ns, last_wall_ns; /* of all the recordings, as far as is known */
	uint64_t samples, damaged_chunks, breaks;
	bool has_window;
};

static const char *keep(struct merge *merge, const char *text)
{
	text = text ?: "";
	return strings__text(&merge->texts, strings__add(&merge->texts, text, strlen(text)));
}

static uint64_t wall_of(const struct source_info *info, uint64_t time_ns)
{
	return info->start_realtime_ns + (time_ns - info->start_ns);
}

/* What to add to a member's times. One that does not know the time of day starts with the first. */
static uint64_t shift_of(const struct merge *merge, const struct source_info *info)
{
	const struct source_info *base = &merge->base;
	uint64_t shift = wall_of(info, 0) - wall_of(base, 0);

	if (!info->start_realtime_ns)
		return info->start_ns ? base->start_ns - info->start_ns : 0;
	return info->hostname == base->hostname && shift + SAME_BOOT_NS < 2 * SAME_BOOT_NS ? 0
											   : shift;
}

/* The index, or a reported failure. */
static int add_counter(struct merge *merge, const char *name)
{
	struct source_info *info = &merge->info;

	name = keep(merge, name ?: "unknown");
	for (uint32_t i = 0; i < info->counter_count; i++)
		if (info->counters[i] == name)
			return (int)i;
	if (info->counter_count == SOURCE_MAX_COUNTERS)
		return log_fail(-E2BIG, "together the recordings have over %d events; give fewer",
				SOURCE_MAX_COUNTERS);
	info->counters[info->counter_count] = name;
	return (int)info->counter_count++;
}

struct relay {
	struct sink sink;
	struct sink *next;
	struct merge *merge;
	const struct member *member;
	const struct source *source;
	uint64_t shift_ns;
	bool has_failed; /* through no fault of the file */
	int counters[SOURCE_MAX_COUNTERS]; /* the merge's, plus one */
};

/* What happened before the window still says who the samples belong to. */
static bool is_wanted(const struct member *member, const struct event *event)
{
	const struct window *window = &member->piece->window;
	uint64_t wall_ns = wall_of(&member->info, event->time_ns);
	bool counts = event->type == EVENT_SAMPLE || event->type == EVENT_LOST ||
		      event->type == EVENT_IDLE;

	if (window->until_ns && wall_ns >= window->until_ns)
		return !counts && !event->time_ns;
	return !counts || wall_ns >= window->since_ns;
}

/* Its index, or a negative errno. */
static int merged_counter(struct relay *relay, uint32_t own)
{
	int index = relay->counters[own]
			    ? relay->counters[own] - 1
			    : add_counter(relay->merge, relay->source->info->counters[own]);

	relay->counters[own] = index < 0 ? 0 : index + 1;
	return index;
}

static int pass_on(struct relay *relay, const struct event *event)
{
	struct merge *merge = relay->merge;
	struct event moved = *event;
	int index = 0;

	if (!is_wanted(relay->member, event))
		return 0;
	merge->outcome.damaged_chunks =
		merge->damaged_chunks + merge->breaks + relay->source->outcome->damaged_chunks;
	moved.time_ns += event->time_ns ? relay->shift_ns : 0;
	if (event->type == EVENT_SAMPLE) {
		index = merged_counter(relay, event->sample.counter);
		moved.sample.counter = index;
		merge->samples++;
	} else if (event->type == EVENT_LOST && event->counted.counter_plus_one &&
		   event->counted.counter_plus_one <= relay->source->info->counter_count) {
		index = merged_counter(relay, event->counted.counter_plus_one - 1);
		moved.counted.counter_plus_one = index + 1;
	}
	if (index < 0)
		return index;
	return relay->next->event(relay->next, &moved);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct relay *relay = container_of(sink, struct relay, sink);

	log_errors_as_warnings(false);
	int err = pass_on(relay, event);

	log_errors_as_warnings(relay->member->piece->is_optional);
	relay->has_failed |= err;
	return err;
}

/* -ENOENT if it is to be left out. */
static int open_piece(struct merge *merge, struct piece *piece, struct source **source)
{
	log_errors_as_warnings(piece->is_optional);
	int err = piece->open(piece, source);

	log_errors_as_warnings(false);
	if (!err || err == -ENOENT || !piece->is_optional)
		return err;
	log_warning("%s is left out", piece->name);
	merge->damaged_chunks++;
	return -ENOENT;
}

static void add_outcome(struct merge *merge, const struct relay *relay)
{
	const struct read_outcome *outcome = relay->source->outcome;
	const struct window *window = &relay->member->piece->window;
	uint64_t wall_ns = wall_of(&relay->member->info, outcome->end_ns);
	uint64_t excess_ns = wall_ns - min_u64(wall_ns, window->until_ns ?: UINT64_MAX);

	merge->damaged_chunks += outcome->damaged_chunks;
	merge->outcome.unknown_records += outcome->unknown_records;
	merge->outcome.finished &= outcome->finished || excess_ns;
	merge->last_wall_ns = max_u64(merge->last_wall_ns, wall_ns);
	if (excess_ns < outcome->end_ns)
		merge->outcome.end_ns = max_u64(merge->outcome.end_ns,
						outcome->end_ns - excess_ns + relay->shift_ns);
}

static int run_member(struct merge *merge, const struct member *member, struct catalog *catalog,
		      struct sink *sink, uint64_t *end_ns)
{
	struct piece *piece = member->piece;
	struct source *source;
	int err = open_piece(merge, piece, &source);

	*end_ns = 0;
	if (err == -ENOENT)
		log_warning("%s was removed or changed before it could be read", piece->name);
	if (err)
		return err == -ENOENT ? 0 : err;
	struct relay relay = { { on_event }, sink,   merge,
			       member,	     source, shift_of(merge, &member->info) };

	log_errors_as_warnings(piece->is_optional);
	err = source->run(source, catalog, &relay.sink);
	log_errors_as_warnings(false);
	if (err && piece->is_optional && !relay.has_failed) {
		log_warning("the rest of %s is left out", piece->name);
		merge->damaged_chunks++;
		err = 0;
	}
	add_outcome(merge, &relay);
	*end_ns = source->outcome->end_ns;
	piece->close(piece, true);
	return err;
}

/*
 * Unless a recording carries on where the last one ended, its process ids are other processes'.
 * Consumers forget their state when the count of damage rises, so it rises while they listen.
 */
static int run(struct source *source, struct catalog *catalog, struct sink *sink)
{
	struct merge *merge = container_of(source, struct merge, source);
	uint64_t end_ns = 0;
	int err = 0;

	for (size_t i = 0; i < merge->members.count && !err; i++) {
		const struct member *member = &merge->members.items[i];

		merge->breaks += i && (member->info.hostname != member[-1].info.hostname ||
				       member->info.start_ns != end_ns);
		err = run_member(merge, member, catalog, sink, &end_ns);
	}
	merge->outcome.damaged_chunks = merge->damaged_chunks;
	if (!err && merge->has_window && !merge->samples)
		log_warning("no sample was taken in that time; the recordings reach from %s to %s",
			    wallclock__format(merge->first_wall_ns).text,
			    wallclock__format(merge->last_wall_ns).text);
	return err;
}

static void release(struct source *source)
{
	struct merge *merge = container_of(source, struct merge, source);

	vec_free(&merge->members);
	strings__clear(&merge->texts);
	free(merge);
}

static int add_member(struct merge *merge, struct piece *piece)
{
	bool has_window = piece->window.since_ns || piece->window.until_ns;
	struct source *source;
	int err = open_piece(merge, piece, &source);

	if (err)
		return err == -ENOENT ? 0 : err;
	struct source_info info = *source->info;

	for (uint32_t i = 0; i < info.counter_count; i++)
		info.counters[i] = keep(merge, info.counters[i]);
	info.hostname = keep(merge, info.hostname);
	info.kernel_release = keep(merge, info.kernel_release);
	info.mapping_source = keep(merge, info.mapping_source);
	info.target = keep(merge, info.target);
	piece->close(piece, false);
	if (has_window && !info.start_realtime_ns)
		return log_fail(-EINVAL, "%s does not say when it was recorded; use --time for it",
				piece->name);
	vec_push(&merge->members, (struct member){ piece, merge->members.count, info });
	merge->has_window |= has_window;
	merge->first_wall_ns = min_u64(merge->first_wall_ns, info.start_realtime_ns);
	merge->last_wall_ns = max_u64(merge->last_wall_ns, info.start_realtime_ns);
	return 0;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return strcmp(a->info.hostname, b->info.hostname)
		       ?: compare_u64(a->info.start_realtime_ns, b->info.start_realtime_ns)
		       ?: compare_u64(a->order, b->order);
}

/*
 * A header does not tell when its recording ends. It is over before the window if the machine's
 * next had begun by then, and the file's own time agrees.
 */
static bool is_outside(const struct member *member, const struct member *next)
{
	const struct window *window = &member->piece->window;
	uint64_t start_ns = member->info.start_realtime_ns,
		 modified_ns = member->piece->modified_ns;

	if (window->until_ns && start_ns > window->until_ns + SEAM_SLACK_NS)
		return true;
	return next && next->info.hostname == member->info.hostname &&
	       next->info.start_realtime_ns < window->since_ns && modified_ns >= start_ns &&
	       modified_ns + MODIFIED_SLACK_NS < window->since_ns;
}

/* One stays even so, to describe the empty result. */
static void drop_outsiders(struct merge *merge)
{
	struct member *all = merge->members.items;
	size_t count = merge->members.count, kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!is_outside(&all[i], i + 1 < count ? &all[i + 1] : NULL))
			all[kept++] = all[i];
	merge->members.count = kept ?: 1;
}

/* The distinct values of one of the members' strings: `a, b, c and 2 more`. */
static const char *summarize(struct merge *merge, size_t field_offset)
{
	struct strings seen = { 0 };
	AUTO(free) char *text = xstrdup("");

	vec_for_each(member, &merge->members) {
		const char *value = *(const char **)((char *)&member->info + field_offset);
		size_t known = seen.texts.count;

		if (*value && strings__add(&seen, value, strlen(value)) == known &&
		    known < MAX_LISTED) {
			AUTO(free) char *before = text;

			text = xasprintf("%s%s%s", before, known ? ", " : "", value);
		}
	}
	if (seen.texts.count > MAX_LISTED) {
		AUTO(free) char *before = text;

		text = xasprintf("%s and %zu more", before, seen.texts.count - MAX_LISTED);
	}
	strings__clear(&seen);
	return keep(merge, text);
}

/* The earliest sets the clock, and the start is the earliest that a window lets through. */
static void choose_start(struct merge *merge)
{
	uint64_t start_wall_ns = UINT64_MAX;

	merge->base = merge->members.items[0].info;
	vec_for_each(member, &merge->members) {
		uint64_t wall_ns = member->info.start_realtime_ns;

		if (!wall_ns)
			continue;
		if (!merge->base.start_realtime_ns || wall_ns < merge->base.start_realtime_ns)
			merge->base = member->info;
		start_wall_ns =
			min_u64(start_wall_ns, max_u64(wall_ns, member->piece->window.since_ns));
	}
	merge->info.start_realtime_ns = merge->base.start_realtime_ns ? start_wall_ns : 0;
	merge->info.start_ns = merge->base.start_ns + merge->info.start_realtime_ns -
			       merge->base.start_realtime_ns;
	merge->outcome = (struct read_outcome){ .finished = true, .end_ns = merge->info.start_ns };
}

static int describe(struct merge *merge)
{
	struct source_info *info = &merge->info;
	uint32_t other_hz = 0;

	choose_start(merge);
	info->event_types = merge->base.event_types;
	info->frequency_hz = merge->base.frequency_hz;
	info->hostname = summarize(merge, offsetof(struct source_info, hostname));
	info->kernel_release = summarize(merge, offsetof(struct source_info, kernel_release));
	info->mapping_source = summarize(merge, offsetof(struct source_info, mapping_source));
	info->target = summarize(merge, offsetof(struct source_info, target));
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		info->counters[i] = "unknown";
	vec_for_each(member, &merge->members) {
		info->event_types &= member->info.event_types;
		info->cpu_count = max_u64(info->cpu_count, member->info.cpu_count);
		if (member->info.frequency_hz && member->info.frequency_hz != info->frequency_hz)
			other_hz = member->info.frequency_hz;
		for (uint32_t i = 0; i < member->info.counter_count; i++)
			if (add_counter(merge, member->info.counters[i]) < 0)
				return -E2BIG;
	}
	if (other_hz && info->frequency_hz)
		log_warning(
			"the recordings were taken at different rates (%u and %u Hz), so their samples do not stand for equal time",
			info->frequency_hz, other_hz);
	info->frequency_hz = other_hz ? 0 : info->frequency_hz;
	return 0;
}

int merge__open(struct piece **pieces, size_t count, struct source **out)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));
	AUTO(source__free) struct source *source = &merge->source;
	int err = 0;

	*source = (struct source){ &merge->info, &merge->outcome, run, release };
	merge->first_wall_ns = UINT64_MAX;
	for (size_t i = 0; i < count && !err; i++)
		err = add_member(merge, pieces[i]);
	if (err)
		return err;
	if (!merge->members.count)
		return log_fail(-ENOENT,
				merge->damaged_chunks
					? "none of the recordings can be read"
					: "the recordings were removed before they could be read");
	vec_sort(&merge->members, compare_members);
	drop_outsiders(merge);
	err = describe(merge);
	if (!err)
		*out = MOVE(source);
	return err;
}
