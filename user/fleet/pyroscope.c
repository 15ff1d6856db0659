#include "fleet/pyroscope.h"

#include <ctype.h>

#include "base/text.h"

/* The server's defaults, less the three labels that are ours and three that it may add. */
#define MAX_LABELS 24
#define MAX_NAME_LENGTH 1024
#define MAX_VALUE_LENGTH 2048
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* clang-format off */
enum {
	REQUEST_SERIES = 1,
	SERIES_LABEL = 1, SERIES_SAMPLE,
	LABEL_NAME = 1, LABEL_VALUE,
	SAMPLE_RAW_PROFILE = 1,
};
/* clang-format on */

const char *series_labels__find(const struct series_labels *labels, const char *name)
{
	size_t length = strcspn(name, "=");

	vec_for_each(label, labels)
		if (!strncmp(*label, name, length) && (*label)[length] == '=')
			return *label + length + 1;
	return NULL;
}

const char *series_labels__add(struct series_labels *labels, const char *text)
{
	size_t length = strcspn(text, "=");

	if (!length || !text[length] || !text[length + 1])
		return "it must be NAME=VALUE, such as region=north";
	if (strspn(text, NAME_BYTES) != length || isdigit((uint8_t)*text))
		return "a name has letters, digits and _, and does not start with a digit";
	if (!strncmp(text, "__", 2))
		return "names that start with __ are the server's";
	if (length > MAX_NAME_LENGTH || strlen(text + length + 1) > MAX_VALUE_LENGTH)
		return "a name has at most " STRINGIFY(
			MAX_NAME_LENGTH) " bytes, and a value " STRINGIFY(MAX_VALUE_LENGTH);
	AUTO(free) char *safe = xstrdup(text);

	text_sanitize(safe);
	if (strcmp(safe, text))
		return "a value must be UTF-8, without control characters";
	if (series_labels__find(labels, text))
		return "that name is given twice";
	if (labels->count == MAX_LABELS)
		return "there is room for " STRINGIFY(MAX_LABELS) " labels";
	vec_push(labels, text);
	return NULL;
}

static void put_label(struct bytes *series, const char *name, size_t length, const char *value)
{
	AUTO(free) char *safe = xstrdup(*value ? value : "[unknown]");
	struct bytes label = { 0 };

	text_sanitize(safe);
	proto__bytes(&label, LABEL_NAME, name, length);
	proto__bytes(&label, LABEL_VALUE, safe, strlen(safe));
	proto__nest(series, SERIES_LABEL, &label);
	vec_free(&label);
}

static void put_labels(struct bytes *series, const struct service_profile *profile,
		       const char *host, const struct series_labels *labels)
{
	const char *const ours[][2] = { { "__name__", profile->type },
					{ "host", host },
					{ "service_name", profile->service } };

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (!series_labels__find(labels, ours[i][0]))
			put_label(series, ours[i][0], strlen(ours[i][0]), ours[i][1]);
	vec_for_each(label, labels)
		put_label(series, *label, strcspn(*label, "="), strchr(*label, '=') + 1);
}

size_t pyroscope__request(const struct service_profiles *profiles, size_t first, const char *host,
			  const struct series_labels *labels, struct bytes *body)
{
	struct bytes series = { 0 }, sample = { 0 };
	size_t at = first, plain_size = 0;

	for (body->count = 0; at < profiles->count; at++) {
		const struct service_profile *profile = &profiles->items[at];

		put_labels(&series, profile, host, labels);
		plain_size += series.count + profile->plain_size;
		if (at > first && plain_size > PYROSCOPE_PART_LIMITS.plain_size)
			break;
		proto__bytes(&sample, SAMPLE_RAW_PROFILE, profile->gzip, profile->gzip_size);
		proto__nest(&series, SERIES_SAMPLE, &sample);
		proto__nest(body, REQUEST_SERIES, &series);
	}
	vec_free(&series);
	vec_free(&sample);
	return at;
}

enum verdict pyroscope__verdict(int status, const char *message)
{
	switch (status) {
	case 200 ... 299:
		return VERDICT_ACCEPTED;
	case 300 ... 399:
	case 401 ... 407:
	case 415:
		return VERDICT_MISCONFIGURED;
	case 408: /* older Connect servers say this for a deadline */
	case 409: /* aborted */
	case 425:
	case 429:
	case 499: /* cancelled */
		return VERDICT_LATER;
	default:
		if (status < 400 || status >= 500)
			return VERDICT_LATER;
		return strstr(message, "outside of ingestion window") ? VERDICT_EXPIRED
								      : VERDICT_REJECTED;
	}
}
