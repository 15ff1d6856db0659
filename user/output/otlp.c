/*
 * A request has a resource for each origin, and under it a profile for each type of value. Threads
 * and processes are attributes of samples. A sample has one value and no time stamps.
 */
#include "output/otlp.h"

#include <nettle/sha2.h>

#include "output/otlp_dictionary.h"
#include "output/otlp_resource.h"
#include "output/protobuf.h"

/* clang-format off */
enum {
	REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY,
	RESOURCE_ITSELF = 1, RESOURCE_SCOPE_PROFILES, RESOURCE_SCHEMA,
	SCOPE_ITSELF = 1, SCOPE_PROFILE, SCOPE_SCHEMA,
	SCOPE_NAME = 1, SCOPE_VERSION,
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_TIME, PROFILE_DURATION,
	PROFILE_PERIOD_TYPE, PROFILE_PERIOD, PROFILE_ID, PROFILE_ATTRIBUTES = 11,
	TYPE_NAME = 1, TYPE_UNIT,
	SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_VALUES = 4,
};
/* clang-format on */

/* Names the release of the semantic conventions. */
#define SCHEMA_URL "https://opentelemetry.io/schemas/1.44.0"
#define PROFILE_ID_SIZE 16
#define NS_PER_US 1000

/* The samples of one profile. */
struct series {
	uint32_t counter;
	bool of_objects; /* their number, beside the profile of their bytes */
	struct bytes samples;
};

struct resource {
	struct bytes message; /* of its ResourceProfiles, so far */
	VEC(struct series) series;
};

struct request {
	const struct otlp_samples *samples;
	const struct pairs *attributes;
	uint64_t time_ns;
	struct otlp_dictionary dictionary;
	struct intern origins;
	VEC(struct resource) resources; /* by those origins */
	size_t size; /* about, without the dictionary */
};

static struct resource *resource_of(struct request *request, uint32_t origin_id)
{
	struct origin origin = origins__get(request->samples->origins, origin_id);

	origin.service = pairs__find(request->attributes, SERVICE_NAME_KEY) ?: origin.service;
	uint32_t id = intern__add(&request->origins, &origin);

	if (id == request->resources.count) {
		struct resource resource = { 0 };

		otlp_resource__put(&resource.message, RESOURCE_ITSELF, request->samples->info,
				   &origin, request->attributes);
		proto__text(&resource.message, RESOURCE_SCHEMA, SCHEMA_URL);
		request->size += resource.message.count;
		vec_push(&request->resources, resource);
	}
	return &request->resources.items[id];
}

static struct series *series_of(struct resource *resource, uint32_t counter, bool of_objects)
{
	vec_for_each(series, &resource->series)
		if (series->counter == counter && series->of_objects == of_objects)
			return series;
	vec_push(&resource->series, (struct series){ counter, of_objects });
	return &resource->series.items[resource->series.count - 1];
}

static void put_thread(struct request *request, struct bytes *sample, struct labels labels)
{
	const struct profile *profile = request->samples->profile;
	const char *path = profile__text(
		profile, otlp_samples__group(request->samples, labels.group).executable);
	struct otlp_dictionary *dictionary = &request->dictionary;
	struct bytes indices = { 0 };

	otlp_dictionary__put_id(dictionary, &indices, "process.pid", labels.pid);
	otlp_dictionary__put_text(dictionary, &indices, "process.executable.name", basename(path));
	otlp_dictionary__put_text(dictionary, &indices, "process.executable.path", path);
	otlp_dictionary__put_id(dictionary, &indices, "thread.id", labels.tid);
	otlp_dictionary__put_text(dictionary, &indices, "thread.name",
				  profile__text(profile, labels.comm));
	proto__close(sample, SAMPLE_ATTRIBUTES, &indices);
}

static void add_sample(struct request *request, struct entry entry, bool of_objects, uint64_t value)
{
	struct labels labels = profile__labels(request->samples->profile, entry.labels);
	struct resource *resource =
		resource_of(request, otlp_samples__group(request->samples, labels.group).origin);
	struct bytes sample = { 0 };
	uint8_t values[ULEB_MAX_SIZE];

	proto__number(&sample, SAMPLE_STACK,
		      otlp_dictionary__stack(&request->dictionary, entry.stack));
	put_thread(request, &sample, labels);
	proto__bytes(&sample, SAMPLE_VALUES, values, encode_uleb(values, value));
	request->size += sample.count;
	proto__close(&series_of(resource, labels.counter, of_objects)->samples, PROFILE_SAMPLE,
		     &sample);
}

static void add_row(struct request *request, struct otlp_row row)
{
	const struct profile *profile = request->samples->profile;
	struct entry entry = profile__entry(profile, row.entry);

	add_sample(request, entry, false, row.value);
	if (profile->totals[profile__counter_of(profile, row.entry)].counter.weighing ==
	    WEIGH_BYTES)
		add_sample(request, entry, true, profile->amounts.items[row.entry].count);
}

static void put_type(struct request *request, struct bytes *out, uint32_t field, const char *name,
		     const char *unit)
{
	struct bytes type = { 0 };

	proto__number(&type, TYPE_NAME, code_tables__string(&request->dictionary.tables, name));
	proto__number(&type, TYPE_UNIT, code_tables__string(&request->dictionary.tables, unit));
	proto__close(out, field, &type);
}

/* CPU time is in samples of the mean period. All else is in its own unit, with a period of 1. */
static void put_types(struct request *request, struct bytes *out, const struct series *series)
{
	const struct profile *profile = request->samples->profile;
	const struct counter_total *total = &profile->totals[series->counter];
	bool is_cpu = is_cpu_time(profile, series->counter);
	struct sample_types types = sample_types__of(&total->counter, is_cpu);

	if (is_cpu || series->of_objects)
		put_type(request, out, PROFILE_SAMPLE_TYPE, types.count, "count");
	else
		put_type(request, out, PROFILE_SAMPLE_TYPE, types.weight, types.unit);
	put_type(request, out, PROFILE_PERIOD_TYPE, types.weight, types.unit);
	proto__number(out, PROFILE_PERIOD,
		      is_cpu ? total->amount.period / total->amount.samples : 1);
}

/* A request that is sent again has the same ids, by which a server may know the copies. */
static void put_id(struct bytes *profile, const struct resource *resource)
{
	uint8_t id[PROFILE_ID_SIZE];
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, resource->message.count, resource->message.items);
	sha256_update(&hash, profile->count, profile->items);
	sha256_digest(&hash, sizeof(id), id);
	proto__bytes(profile, PROFILE_ID, id, sizeof(id));
}

static void close_series(struct request *request, struct bytes *scope,
			 const struct resource *resource, struct series *series)
{
	struct bytes *profile = &series->samples, attributes = { 0 };

	put_types(request, profile, series);
	proto__fixed64(profile, PROFILE_TIME, request->time_ns);
	proto__number(profile, PROFILE_DURATION, request->samples->duration_ns);
	otlp_dictionary__put_list_of_one(&request->dictionary, &attributes, "pprof.profile.comment",
					 request->samples->losses);
	proto__close(profile, PROFILE_ATTRIBUTES, &attributes);
	put_id(profile, resource);
	proto__close(scope, SCOPE_PROFILE, profile);
}

/* Viewers show the first profile, so CPU time, the first counter, comes first. */
static int compare_series(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	return compare_u64(a->counter, b->counter) ?: a->of_objects - b->of_objects;
}

static void close_resource(struct request *request, struct bytes *out, struct resource *resource)
{
	struct bytes scope = { 0 }, itself = { 0 };

	proto__text(&itself, SCOPE_NAME, "truestack");
	proto__text(&itself, SCOPE_VERSION, STRINGIFY(TRUESTACK_VERSION));
	proto__close(&scope, SCOPE_ITSELF, &itself);
	proto__text(&scope, SCOPE_SCHEMA, SCHEMA_URL);
	vec_sort(&resource->series, compare_series);
	vec_for_each(series, &resource->series)
		close_series(request, &scope, resource, series);
	vec_free(&resource->series);
	proto__close(&resource->message, RESOURCE_SCOPE_PROFILES, &scope);
	proto__close(out, REQUEST_RESOURCE_PROFILES, &resource->message);
}

size_t otlp__request(const struct otlp_samples *samples, const struct pairs *attributes,
		     size_t first, struct part_limits limits, struct bytes *out)
{
	/* Two parts of one instant could pass for copies of each other. */
	struct request request = { samples, attributes,
				   samples->info->start_realtime_ns + first * NS_PER_US,
				   .origins = INTERN_OF(struct origin) };
	size_t at = first;

	otlp_dictionary__init(&request.dictionary, samples->catalog, samples->profile);
	while (at < samples->rows.count && at - first < limits.stacks &&
	       request.size + request.dictionary.message.count < limits.plain_size)
		add_row(&request, samples->rows.items[at++]);
	vec_for_each(resource, &request.resources)
		close_resource(&request, out, resource);
	proto__close(out, REQUEST_DICTIONARY, &request.dictionary.message);
	otlp_dictionary__release(&request.dictionary);
	intern__clear(&request.origins);
	vec_free(&request.resources);
	return at;
}
