/*
 * The repeated fields of a protocol buffer may be interleaved, so each string, mapping, function
 * and location is appended when a sample first needs it, and the message is complete at all times.
 *
 * A frame is a file and an offset, whichever process ran it. So each object gets one mapping, at an
 * invented address. Every mapping says that it has functions: otherwise pprof would look for names
 * in local files.
 */
#include "output/pprof.h"

#include <ctype.h>

#include "base/intern.h"
#include "base/text.h"
#include "base/u64map.h"
#include "output/gzip.h"
#include "output/pprof_wire.h"
#include "store/build_id.h"

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_SAMPLE_TYPE,
	TYPE_NAME = 1, TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL,
	LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER,
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE,
};
/* clang-format on */

/* Anonymous code keeps its real addresses, which lie below the invented ones. */
#define INVENTED_BASE (1ULL << 48)
#define INVENTED_SPAN (1ULL << 36)

struct mapping {
	uint64_t id, base; /* the address of file offset 0 */
	size_t end; /* of its message, whose last fields are the flags about lines */
};

struct function_key {
	uint32_t name, system_name, file, start_line;
};

/* A location is a frame and the calls inlined in it, found link by link from the innermost. */
struct link {
	uint32_t inner, frame;
};

struct pprof {
	struct pprof_options options;
	struct bytes message, part, inner_part, stack;
	struct strings strings;
	struct intern functions, links;
	struct u64map mapping_by_dso, location_by_link;
	VEC(struct mapping) mappings;
	VEC(struct named_frame) run; /* the frames of the location at hand */
	uint64_t location_count;
	uint32_t first_column[SOURCE_MAX_COUNTERS], column_count;
};

/* A protocol buffer's strings must be UTF-8, and pprof prints them as they are. */
static uint32_t add_string(struct pprof *pprof, const char *text)
{
	AUTO(free) char *safe = xstrdup(text);
	size_t known = pprof->strings.texts.count;

	text_sanitize(safe);
	uint32_t id = strings__add(&pprof->strings, safe, strlen(safe));

	if (id == known)
		proto__bytes(&pprof->message, PROFILE_STRING, safe, strlen(safe));
	return id;
}

static void put_string(struct pprof *pprof, struct bytes *part, uint32_t field, const char *text)
{
	proto__number(part, field, add_string(pprof, text));
}

static struct mapping add_mapping(struct pprof *pprof, uint32_t dso_id,
				  const struct pprof_segment *code)
{
	const struct catalog *catalog = pprof->options.catalog;
	struct dso dso = catalog__dso(catalog, dso_id);
	struct mapping mapping = { .id = pprof->mappings.count + 1 };
	bool by_path = dso.kind == DSO_FILE && dso.path;
	struct bytes *part = &pprof->part;
	struct pprof_segment segment = { INVENTED_BASE + mapping.id * INVENTED_SPAN, 0,
					 INVENTED_SPAN / 2 };

	if (code || dso.kind == DSO_ANON || dso.kind == DSO_LANGUAGE)
		segment = code ? *code : (struct pprof_segment){ 0, 0, INVENTED_BASE };
	mapping.base = segment.elf_vaddr - segment.file_off;
	proto__number(part, MAPPING_ID, mapping.id);
	proto__number(part, MAPPING_START, segment.elf_vaddr);
	proto__number(part, MAPPING_LIMIT, segment.elf_vaddr + segment.size);
	proto__number(part, MAPPING_OFFSET, segment.file_off);
	put_string(pprof, part, MAPPING_FILE,
		   catalog__string(catalog, by_path ? dso.path : dso.name));
	if (!build_id__is_digest(&dso.build_id))
		put_string(pprof, part, MAPPING_BUILD_ID, build_id__format(&dso.build_id).text);
	for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++) {
		bytes__put_uleb(part, flag << 3);
		bytes__put_uleb(part, flag == MAPPING_HAS_FUNCTIONS);
	}
	proto__nest(&pprof->message, PROFILE_MAPPING, part);
	mapping.end = pprof->message.count;
	return mapping;
}

void pprof__add_mapping(struct pprof *pprof, uint32_t dso, const struct pprof_segment *code)
{
	if (!dso || u64map__get(&pprof->mapping_by_dso, dso))
		return;
	struct mapping mapping = add_mapping(pprof, dso, code);

	vec_push(&pprof->mappings, mapping);
	u64map__set(&pprof->mapping_by_dso, dso, mapping.id);
}

static struct mapping mapping_of(struct pprof *pprof, uint32_t dso)
{
	pprof__add_mapping(pprof, dso, NULL);
	return dso ? pprof->mappings.items[u64map__get(&pprof->mapping_by_dso, dso) - 1]
		   : (struct mapping){ 0 };
}

/* Each flag is a byte for its tag and a byte for its value. */
static void set_flag(struct pprof *pprof, struct mapping mapping, size_t flag)
{
	if (mapping.id)
		pprof->message.items[mapping.end - 1 - 2 * (MAPPING_HAS_INLINES - flag)] = 1;
}

/* pprof rewrites a name that equals its system name, so that is given only where it differs. */
static uint32_t add_function(struct pprof *pprof, const char *name, const char *system_name,
			     const char *file, uint32_t start_line)
{
	struct function_key key = { .start_line = start_line };
	size_t known = pprof->functions.count;

	key.name = add_string(pprof, name);
	key.system_name = strcmp(name, system_name) ? add_string(pprof, system_name) : 0;
	key.file = add_string(pprof, file);
	uint32_t id = intern__add(&pprof->functions, &key) + 1;

	if (id > known) {
		proto__number(&pprof->inner_part, FUNCTION_ID, id);
		proto__number(&pprof->inner_part, FUNCTION_NAME, key.name);
		proto__number(&pprof->inner_part, FUNCTION_SYSTEM_NAME, key.system_name);
		proto__number(&pprof->inner_part, FUNCTION_FILE, key.file);
		proto__number(&pprof->inner_part, FUNCTION_START_LINE, start_line);
		proto__nest(&pprof->message, PROFILE_FUNCTION, &pprof->inner_part);
	}
	return id;
}

static void put_line(struct pprof *pprof, uint32_t function, uint32_t line)
{
	proto__number(&pprof->inner_part, LINE_FUNCTION, function);
	proto__number(&pprof->inner_part, LINE_NUMBER, line);
	proto__nest(&pprof->part, LOCATION_LINE, &pprof->inner_part);
}

static uint64_t end_location(struct pprof *pprof)
{
	proto__number(&pprof->part, LOCATION_ID, ++pprof->location_count);
	proto__nest(&pprof->message, PROFILE_LOCATION, &pprof->part);
	return pprof->location_count;
}

static uint64_t add_location(struct pprof *pprof)
{
	const struct catalog *catalog = pprof->options.catalog;
	const struct names *names = &pprof->options.profile->names;
	struct frame first = catalog__frame(catalog, pprof->run.items[0].frame);
	struct mapping mapping = mapping_of(pprof, first.dso);

	proto__number(&pprof->part, LOCATION_MAPPING, mapping.id);
	proto__number(&pprof->part, LOCATION_ADDRESS, mapping.base + first.offset);
	vec_for_each(frame, &pprof->run) {
		uint32_t symbol = catalog__frame(catalog, frame->frame).symbol;

		put_line(pprof,
			 add_function(
				 pprof, names__text(names, names__shown(names, frame->function)),
				 catalog__string(catalog, catalog__symbol(catalog, symbol).name),
				 names__text(names, frame->file), frame->start_line),
			 frame->line);
		if (frame->file)
			set_flag(pprof, mapping, MAPPING_HAS_FILES);
		if (frame->line)
			set_flag(pprof, mapping, MAPPING_HAS_LINES);
		if (frame->function != frame->holder)
			set_flag(pprof, mapping, MAPPING_HAS_INLINES);
	}
	return end_location(pprof);
}

static void put_stack(struct pprof *pprof, uint32_t id)
{
	const struct profile *profile = pprof->options.profile;

	for (uint32_t link = 0; id;) {
		struct path_step step = paths__step(&profile->stacks, id);
		struct named_frame frame = names__frame(&profile->names, step.item);

		id = step.parent;
		link = intern__add(&pprof->links, &(struct link){ link, step.item }) + 1;
		vec_push(&pprof->run, frame);
		if (id && frame.function != frame.holder)
			continue;
		uint64_t location = u64map__get(&pprof->location_by_link, link);

		if (!location) {
			location = add_location(pprof);
			u64map__set(&pprof->location_by_link, link, location);
		}
		bytes__put_uleb(&pprof->stack, location);
		pprof->run.count = link = 0;
	}
}

/* The number of spans says nothing. */
static bool has_count(const struct pprof *pprof, uint32_t counter)
{
	return pprof->options.profile->totals[counter].counter.weighing != WEIGH_SPANS;
}

static void put_values(struct pprof *pprof, struct amount amount, uint32_t counter)
{
	uint32_t first = pprof->first_column[counter], last = first + has_count(pprof, counter);

	if (pprof->options.profile->totals[counter].counter.weighing == WEIGH_BYTES)
		amount.samples = amount.count;
	for (uint32_t column = 0; column < pprof->column_count; column++)
		bytes__put_uleb(&pprof->inner_part, column == last    ? amount.period
						    : column == first ? amount.samples
								      : 0);
	proto__nest(&pprof->part, SAMPLE_VALUES, &pprof->inner_part);
}

static void put_label(struct pprof *pprof, const char *key, const char *text, int64_t number)
{
	if (!*text && !number)
		return;
	put_string(pprof, &pprof->inner_part, LABEL_KEY, key);
	put_string(pprof, &pprof->inner_part, LABEL_TEXT, text);
	proto__number(&pprof->inner_part, LABEL_NUMBER, number);
	proto__nest(&pprof->part, SAMPLE_LABEL, &pprof->inner_part);
}

void pprof__add(struct pprof *pprof, uint32_t id)
{
	const struct profile *profile = pprof->options.profile;
	struct entry entry = profile__entry(profile, id);
	struct labels labels = profile__labels(profile, entry.labels);

	if (!(pprof->options.counters >> labels.counter & 1))
		return;
	put_stack(pprof, entry.stack);
	proto__nest(&pprof->part, SAMPLE_LOCATIONS, &pprof->stack);
	put_values(pprof, profile->amounts.items[id], labels.counter);
	if (pprof->options.with_labels) {
		put_label(pprof, "thread", profile__text(profile, labels.comm), 0);
		put_label(pprof, "cgroup", profile__text(profile, labels.cgroup), 0);
		put_label(pprof, "pid", "", labels.pid);
		put_label(pprof, "tid", "", labels.tid);
	}
	proto__nest(&pprof->message, PROFILE_SAMPLE, &pprof->part);
}

void pprof__comment(struct pprof *pprof, const char *text)
{
	put_string(pprof, &pprof->message, PROFILE_COMMENT, text);
}

static void put_type(struct pprof *pprof, uint32_t field, const char *name, const char *unit)
{
	put_string(pprof, &pprof->part, TYPE_NAME, name);
	put_string(pprof, &pprof->part, TYPE_UNIT, unit);
	proto__nest(&pprof->message, field, &pprof->part);
	pprof->column_count += field == PROFILE_SAMPLE_TYPE;
}

/* Profile stores take only identifiers: `page-faults` becomes `page_faults`. */
static char *type_name(const char *event)
{
	char *name = xstrdup(event);

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return name;
}

/* The main counter is the one that pprof shows unless it is asked for another. */
static void put_counter(struct pprof *pprof, uint32_t counter, bool is_main)
{
	const struct counter *kind = &pprof->options.profile->totals[counter].counter;
	uint32_t frequency_hz = pprof->options.frequency_hz;
	bool clock = kind->weighing == WEIGH_TICKS;
	bool is_heap = kind->weighing == WEIGH_BYTES;
	const char *heap = strcmp(kind->name, LIVE_COUNTER) ? "alloc" : "inuse";
	AUTO(free)
	char *name = is_heap ? xasprintf("%s_space", heap)
			     : type_name(clock && is_main ? "cpu"
					 : *kind->name	  ? kind->name
							  : "events");
	const char *unit = is_heap			    ? "bytes"
			   : kind->weighing == WEIGH_COUNTS ? "count"
							    : "nanoseconds";
	AUTO(free)
	char *samples = is_heap	  ? xasprintf("%s_objects", heap)
			: is_main ? xstrdup("samples")
				  : xasprintf("%s_samples", name);

	pprof->first_column[counter] = pprof->column_count;
	if (has_count(pprof, counter))
		put_type(pprof, PROFILE_SAMPLE_TYPE, samples, "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	if (!is_main)
		return;
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	proto__number(&pprof->message, PROFILE_PERIOD,
		      clock && frequency_hz ? NS_PER_SEC / frequency_hz : 1);
	put_string(pprof, &pprof->message, PROFILE_DEFAULT_SAMPLE_TYPE, name);
}

struct pprof *pprof__new(const struct pprof_options *options)
{
	struct pprof *pprof = xcalloc(1, sizeof(*pprof));
	uint64_t counters = options->counters ?: 1;
	uint32_t main_counter = profile__main_counter(options->profile, counters);

	pprof->options = *options;
	pprof->options.counters = counters;
	pprof->functions = INTERN_OF(struct function_key);
	pprof->links = INTERN_OF(struct link);
	add_string(pprof, "");
	for (uint32_t counter = 0; counter < SOURCE_MAX_COUNTERS; counter++)
		if (counters >> counter & 1)
			put_counter(pprof, counter, counter == main_counter);
	proto__number(&pprof->message, PROFILE_TIME, options->start_realtime_ns);
	proto__number(&pprof->message, PROFILE_DURATION, options->duration_ns);
	return pprof;
}

void pprof__free(struct pprof *pprof)
{
	if (!pprof)
		return;
	vec_free(&pprof->message);
	vec_free(&pprof->part);
	vec_free(&pprof->inner_part);
	vec_free(&pprof->stack);
	strings__clear(&pprof->strings);
	intern__clear(&pprof->functions);
	intern__clear(&pprof->links);
	u64map__clear(&pprof->mapping_by_dso);
	u64map__clear(&pprof->location_by_link);
	vec_free(&pprof->mappings);
	vec_free(&pprof->run);
	free(pprof);
}

size_t pprof__size(const struct pprof *pprof)
{
	return pprof->message.count;
}

const uint8_t *pprof__bytes(const struct pprof *pprof)
{
	return pprof->message.items;
}

void pprof__write(const struct pprof *pprof, FILE *out)
{
	gzip_write(out, pprof->message.items, pprof->message.count);
}
