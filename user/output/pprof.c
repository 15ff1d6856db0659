/*
 * The repeated fields of a protocol buffer may be interleaved, so each string, mapping, function
 * and location is appended when a sample first needs it, and the message is complete at all times.
 *
 * Every mapping says that it has functions: otherwise pprof would look for names in local files.
 */
#include "output/pprof.h"

#include "output/gzip.h"
#include "output/protobuf.h"
#include "output/sample_types.h"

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

struct pprof {
	struct pprof_options options;
	struct code_tables tables;
	struct bytes message, part, inner_part, stack;
	VEC(size_t) mapping_ends; /* in the message; the last fields are the flags about lines */
	uint32_t first_column[SOURCE_MAX_COUNTERS], column_count;
};

static void put_string(struct pprof *pprof, struct bytes *part, uint32_t field, const char *text)
{
	proto__number(part, field, code_tables__string(&pprof->tables, text));
}

static void on_string(struct code_tables *tables, const char *text)
{
	struct pprof *pprof = container_of(tables, struct pprof, tables);

	proto__bytes(&pprof->message, PROFILE_STRING, text, strlen(text));
}

static void on_mapping(struct code_tables *tables, const struct code_mapping *mapping)
{
	struct pprof *pprof = container_of(tables, struct pprof, tables);
	struct bytes *part = &pprof->part;

	proto__number(part, MAPPING_ID, mapping->id);
	proto__number(part, MAPPING_START, mapping->segment.elf_vaddr);
	proto__number(part, MAPPING_LIMIT, mapping->segment.elf_vaddr + mapping->segment.size);
	proto__number(part, MAPPING_OFFSET, mapping->segment.file_off);
	proto__number(part, MAPPING_FILE, mapping->file);
	put_string(pprof, part, MAPPING_BUILD_ID, mapping->build_id);
	for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
		proto__present_number(part, flag, flag == MAPPING_HAS_FUNCTIONS);
	proto__nest(&pprof->message, PROFILE_MAPPING, part);
	vec_push(&pprof->mapping_ends, pprof->message.count);
}

static void on_function(struct code_tables *tables, uint32_t id,
			const struct code_function *function)
{
	struct pprof *pprof = container_of(tables, struct pprof, tables);

	proto__number(&pprof->part, FUNCTION_ID, id);
	proto__number(&pprof->part, FUNCTION_NAME, function->name);
	proto__number(&pprof->part, FUNCTION_SYSTEM_NAME, function->system_name);
	proto__number(&pprof->part, FUNCTION_FILE, function->file);
	proto__number(&pprof->part, FUNCTION_START_LINE, function->start_line);
	proto__nest(&pprof->message, PROFILE_FUNCTION, &pprof->part);
}

/* Each flag is a byte for its tag and a byte for its value. */
static void set_flag(struct pprof *pprof, uint32_t mapping, size_t flag)
{
	if (mapping)
		pprof->message.items[pprof->mapping_ends.items[mapping - 1] - 1 -
				     2 * (MAPPING_HAS_INLINES - flag)] = 1;
}

static void on_location(struct code_tables *tables, const struct code_location *location)
{
	struct pprof *pprof = container_of(tables, struct pprof, tables);

	proto__number(&pprof->part, LOCATION_MAPPING, location->mapping);
	proto__number(&pprof->part, LOCATION_ADDRESS, location->address);
	vec_for_each(line, &location->lines) {
		proto__number(&pprof->inner_part, LINE_FUNCTION, line->function);
		proto__number(&pprof->inner_part, LINE_NUMBER, line->frame.line);
		proto__nest(&pprof->part, LOCATION_LINE, &pprof->inner_part);
		if (line->frame.file)
			set_flag(pprof, location->mapping, MAPPING_HAS_FILES);
		if (line->frame.line)
			set_flag(pprof, location->mapping, MAPPING_HAS_LINES);
		if (line->frame.function != line->frame.holder)
			set_flag(pprof, location->mapping, MAPPING_HAS_INLINES);
	}
	proto__number(&pprof->part, LOCATION_ID, location->id);
	proto__nest(&pprof->message, PROFILE_LOCATION, &pprof->part);
}

static const struct code_format format = { on_string, on_mapping, on_function, on_location };

void pprof__add_mapping(struct pprof *pprof, uint32_t dso, const struct code_segment *code)
{
	code_tables__mapping(&pprof->tables, dso, code);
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

static void put_container_label(struct pprof *pprof, const char *key, const char *text)
{
	if (strcmp(text, "[none]"))
		put_label(pprof, key, text, 0);
}

void pprof__add(struct pprof *pprof, uint32_t id)
{
	const struct profile *profile = pprof->options.profile;
	struct entry entry = profile__entry(profile, id);
	struct labels labels = profile__labels(profile, entry.labels);

	if (!(pprof->options.counters >> labels.counter & 1))
		return;
	code_tables__put_stack(&pprof->tables, entry.stack, &pprof->stack);
	proto__nest(&pprof->part, SAMPLE_LOCATIONS, &pprof->stack);
	put_values(pprof, profile->amounts.items[id], labels.counter);
	if (pprof->options.with_labels) {
		put_label(pprof, "thread", profile__text(profile, labels.comm), 0);
		put_label(pprof, "cgroup", profile__text(profile, labels.cgroup), 0);
		put_container_label(pprof, "namespace", profile__text(profile, labels.namespace));
		put_container_label(pprof, "pod", profile__text(profile, labels.pod));
		put_container_label(pprof, "container", profile__text(profile, labels.container));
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

/* The main counter is the one that pprof shows unless it is asked for another. */
static void put_counter(struct pprof *pprof, uint32_t counter, bool is_main)
{
	const struct counter *kind = &pprof->options.profile->totals[counter].counter;
	uint32_t frequency_hz = pprof->options.frequency_hz;
	bool clock = kind->weighing == WEIGH_TICKS;
	struct sample_types types = sample_types__of(kind, is_main);

	pprof->first_column[counter] = pprof->column_count;
	if (has_count(pprof, counter))
		put_type(pprof, PROFILE_SAMPLE_TYPE, types.count, "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, types.weight, types.unit);
	if (!is_main)
		return;
	put_type(pprof, PROFILE_PERIOD_TYPE, types.weight, types.unit);
	proto__number(&pprof->message, PROFILE_PERIOD,
		      clock && frequency_hz ? NS_PER_SEC / frequency_hz : 1);
	put_string(pprof, &pprof->message, PROFILE_DEFAULT_SAMPLE_TYPE, types.weight);
}

struct pprof *pprof__new(const struct pprof_options *options)
{
	struct pprof *pprof = xcalloc(1, sizeof(*pprof));
	uint64_t counters = options->counters ?: 1;
	uint32_t main_counter = profile__main_counter(options->profile, counters);

	pprof->options = *options;
	pprof->options.counters = counters;
	code_tables__init(&pprof->tables, &format, options->catalog, options->profile);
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
	code_tables__release(&pprof->tables);
	vec_free(&pprof->mapping_ends);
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
