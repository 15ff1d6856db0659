#include "fleet/otlp_settings.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "output/otlp_resource.h"

#define PREFIX "OTEL_EXPORTER_OTLP_"
#define LONGEST_TIMEOUT_MS 86400000
#define HEADER_NAME_BYTES \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

struct variable {
	char name[64];
	const char *value; /* NULL if it is unset or empty */
	bool is_for_profiles;
};

/* The one for profiles comes before the one for all signals. */
static struct variable find(const char *setting)
{
	struct variable variable = { .is_for_profiles = true };

	for (;; variable.is_for_profiles = false) {
		snprintf(variable.name, sizeof(variable.name), PREFIX "%s%s",
			 variable.is_for_profiles ? "PROFILES_" : "", setting);
		const char *value = getenv(variable.name);

		variable.value = value && *value ? value : NULL;
		if (variable.value || !variable.is_for_profiles)
			return variable;
	}
}

static int check(const struct variable *variable, const char *fault)
{
	return fault ? log_fail(-EINVAL, "bad %s: %s", variable->name, fault) : 0;
}

bool otlp_settings__have_endpoint(void)
{
	return find("ENDPOINT").value;
}

/* A URL on the command line is ours, whatever other programs are told to speak to theirs. */
static int read_endpoint(struct uplink_options *uplink)
{
	struct variable endpoint = find("ENDPOINT"), protocol = find("PROTOCOL");

	if (strcmp(uplink->url, OTLP_URL_FROM_ENVIRONMENT))
		return 0;
	if (!endpoint.value)
		return log_fail(-EINVAL, "--otlp env needs " PREFIX "ENDPOINT or " PREFIX
					 "PROFILES_ENDPOINT; sudo passes them on only with -E");
	uplink->url = endpoint.value;
	uplink->url_is_whole = endpoint.is_for_profiles;
	if (protocol.value && strncasecmp(protocol.value, "http/", strlen("http/")))
		return check(
			&protocol,
			"only http/protobuf is spoken; give --otlp the server's HTTP address, usually with port 4318");
	return check(&endpoint, uplink__check_url(endpoint.value));
}

static int read_headers(struct credentials *credentials)
{
	struct variable variable = find("HEADERS");
	const char *fault = pairs__parse(&credentials->headers, variable.value ?: "");

	vec_for_each(header, &credentials->headers)
		if (header->name[strspn(header->name, HEADER_NAME_BYTES)])
			fault = "a header's name has no spaces or colons; write NAME=VALUE";
	return check(&variable, fault);
}

static int read_compression(struct push_options *push)
{
	struct variable variable = find("COMPRESSION");

	push->may_compress = !strcasecmp(variable.value ?: "gzip", "gzip");
	return check(&variable, push->may_compress || !strcasecmp(variable.value, "none")
					? NULL
					: "it must be gzip or none");
}

/* 0 stands for no limit. */
static int read_timeout(struct uplink_options *uplink)
{
	struct variable variable = find("TIMEOUT");
	uint64_t ms;

	if (uplink->timeout_ns || !variable.value)
		return 0;
	if (parse_u64(variable.value, &ms))
		return check(&variable, "it takes milliseconds, such as 10000");
	uplink->timeout_ns = min_u64(ms ?: UINT64_MAX, LONGEST_TIMEOUT_MS) * NS_PER_MS;
	return 0;
}

static int read_file(const char **path, const char *setting)
{
	struct variable variable = find(setting);

	*path = variable.value;
	return uplink__check_file(variable.name, *path);
}

static int read_certificates(struct uplink_options *uplink)
{
	int err = uplink->ca_file ? 0 : read_file(&uplink->ca_file, "CERTIFICATE");

	if (err || uplink->certificate_file)
		return err;
	err = read_file(&uplink->certificate_file, "CLIENT_CERTIFICATE")
		      ?: read_file(&uplink->key_file, "CLIENT_KEY");
	if (!err && uplink->key_file && !uplink->certificate_file)
		return log_fail(-EINVAL, PREFIX "CLIENT_KEY needs " PREFIX "CLIENT_CERTIFICATE");
	return err;
}

static int read_attributes(struct pairs *labels)
{
	AUTO(pairs__release) struct pairs attributes = { 0 };
	int err = otlp_resource__read_environment(&attributes);

	vec_for_each(attribute, &attributes)
		if (!pairs__find(labels, attribute->name))
			pairs__set(labels, attribute->name, attribute->value);
	return err;
}

int otlp_settings__read(struct uplink_options *uplink, struct push_options *push)
{
	int err = read_endpoint(uplink);

	err = err ?: read_headers(&uplink->credentials);
	err = err ?: read_compression(push);
	err = err ?: read_timeout(uplink);
	err = err ?: read_certificates(uplink);
	return err ?: read_attributes(&push->labels);
}
