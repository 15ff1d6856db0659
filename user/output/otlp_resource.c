#include "output/otlp_resource.h"

#include <errno.h>

#include "base/log.h"
#include "output/protobuf.h"

/* clang-format off */
enum {
	RESOURCE_ATTRIBUTE = 1,
	PAIR_KEY = 1, PAIR_VALUE,
	VALUE_TEXT = 1, VALUE_NUMBER = 3, VALUE_LIST = 5,
	LIST_VALUE = 1,
};
/* clang-format on */

#define IMAGE_TAGS_KEY "container.image.tags"

void otlp_value__text(struct bytes *out, uint32_t field, const char *text)
{
	struct bytes value = { 0 };

	proto__text(&value, VALUE_TEXT, text);
	proto__close(out, field, &value);
}

void otlp_value__number(struct bytes *out, uint32_t field, int64_t number)
{
	struct bytes value = { 0 };

	proto__present_number(&value, VALUE_NUMBER, number);
	proto__close(out, field, &value);
}

void otlp_value__list_of_one(struct bytes *out, uint32_t field, const char *text)
{
	struct bytes value = { 0 }, list = { 0 };

	otlp_value__text(&list, LIST_VALUE, text);
	proto__close(&value, VALUE_LIST, &list);
	proto__close(out, field, &value);
}

int otlp_resource__read_environment(struct pairs *attributes)
{
	const char *fault = pairs__parse(attributes, getenv("OTEL_RESOURCE_ATTRIBUTES") ?: "");
	const char *service = getenv("OTEL_SERVICE_NAME");

	if (fault)
		return log_fail(-EINVAL, "bad OTEL_RESOURCE_ATTRIBUTES: %s", fault);
	if (service && *service)
		pairs__set(attributes, SERVICE_NAME_KEY, service);
	return 0;
}

/* An image is `[HOST[:PORT]/]NAME[:TAG][@DIGEST]`, or only its id. */
static void describe_image(struct pairs *all, const char *image)
{
	AUTO(free) char *name = xstrndup(image, strcspn(image, "@"));
	char *colon = strrchr(name, ':');

	if (!strncmp(image, "sha256:", strlen("sha256:"))) {
		pairs__set(all, "container.image.id", image);
		return;
	}
	if (colon && !strchr(colon, '/')) {
		*colon = 0;
		pairs__set(all, IMAGE_TAGS_KEY, colon + 1);
	}
	pairs__set(all, "container.image.name", name);
}

static void describe(struct pairs *all, const struct source_info *info, const struct origin *origin)
{
	const char *const ours[][2] = {
		{ SERVICE_NAME_KEY, origin->service },
		{ "host.name", info->hostname },
		{ "os.type", "linux" },
		{ "os.version", info->kernel_release },
		{ "container.id", origin->container_id },
		{ "container.name", origin->container },
		{ "container.runtime.name", origin->runtime },
		{ "k8s.namespace.name", origin->namespace },
		{ "k8s.pod.name", origin->pod },
		{ "k8s.pod.uid", origin->pod_uid },
		{ "k8s.container.name", *origin->pod ? origin->container : "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		pairs__set(all, ours[i][0], ours[i][1] ?: "");
	describe_image(all, origin->image);
}

void otlp_resource__put(struct bytes *out, uint32_t field, const struct source_info *info,
			const struct origin *origin, const struct pairs *attributes)
{
	AUTO(pairs__release) struct pairs all = { 0 };
	struct bytes resource = { 0 };

	describe(&all, info, origin);
	vec_for_each(pair, attributes)
		pairs__set(&all, pair->name, pair->value);
	vec_for_each(pair, &all) {
		struct bytes attribute = { 0 };

		if (!*pair->value)
			continue;
		proto__text(&attribute, PAIR_KEY, pair->name);
		if (strcmp(pair->name, IMAGE_TAGS_KEY))
			otlp_value__text(&attribute, PAIR_VALUE, pair->value);
		else
			otlp_value__list_of_one(&attribute, PAIR_VALUE, pair->value);
		proto__close(&resource, RESOURCE_ATTRIBUTE, &attribute);
	}
	proto__close(out, field, &resource);
}
