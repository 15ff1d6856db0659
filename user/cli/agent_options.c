#include "cli/agent_options.h"

#include "base/text.h"
#include "cli/usage.h"
#include "fleet/otlp_settings.h"
#include "output/otlp.h"

#define DEFAULT_FOLDER "/var/lib/truestack"
#define DEFAULT_FREQUENCY_HZ 19
#define DAY_NS (86400 * NS_PER_SEC)
#define TENANT_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!-_.*'()"

const char agent_help[] =
	"Usage: truestack agent [TARGET] [OPTIONS] [-- COMMAND...]\n\n"
	"Profiles without end, at 19 Hz unless -F is given, and closes one recording for each\n"
	"interval. Read them with `truestack report -i DIR --since '10 minutes ago'`. Needs root.\n\n" TARGET_HELP
	"\nOptions:\n"
	"      --dir DIR           Where the recordings go (" DEFAULT_FOLDER ")\n"
	"      --interval SECONDS  The length of each (60)\n"
	"      --max-size SIZE     Remove the oldest to keep the folder within this (1G)\n"
	"      --metrics FILE      The agent's health, for Prometheus (DIR/truestack.prom)\n" SAMPLING_HELP
		LIVE_HELP "  -h, --help              Print this text\n\n"
	"Sending to a server, with curl:\n"
	"      --push URL          Grafana Pyroscope, such as http://localhost:4040\n"
	"      --otlp URL          An OpenTelemetry Collector, such as http://localhost:4318, by\n"
	"                          OTLP " OTLP_VERSION
	" over HTTP; `env` for OTEL_EXPORTER_OTLP_ENDPOINT.\n"
	"                          The other OTEL_EXPORTER_OTLP_* variables, OTEL_SERVICE_NAME\n"
	"                          and OTEL_RESOURCE_ATTRIBUTES apply, unless a flag differs\n"
	"      --label NAME=VALUE  A label for every profile, beside host and service_name\n"
	"      --push-tenant ID    The tenant, sent as X-Scope-OrgID\n"
	"      --push-user NAME    The user for basic authentication\n"
	"      --push-password-file FILE\n"
	"                          Its password (or set " PASSWORD_VARIABLE ")\n"
	"      --push-token-file FILE\n"
	"                          A bearer token (or set " TOKEN_VARIABLE ")\n"
	"      --push-ca FILE      The certificates to trust, in PEM (the system's)\n"
	"      --push-cert FILE    A client certificate and its key, in PEM\n"
	"      --push-timeout SECONDS\n"
	"                          The longest that a request may take (30)\n"
	"      --push-max-age SECONDS\n"
	"                          Give up on a profile this old; 0 for never\n"
	"                          (1h with --push, 0 with --otlp)\n";

enum {
	OPTION_DIR = OPTION_AFTER_LIVE,
	OPTION_INTERVAL,
	OPTION_MAX_SIZE,
	OPTION_METRICS,
	OPTION_LABEL,
	OPTION_PUSH,
	OPTION_OTLP,
	OPTION_PUSH_TENANT,
	OPTION_PUSH_USER,
	OPTION_PUSH_PASSWORD_FILE,
	OPTION_PUSH_TOKEN_FILE,
	OPTION_PUSH_CA,
	OPTION_PUSH_CERT,
	OPTION_PUSH_TIMEOUT,
	OPTION_PUSH_MAX_AGE,
};

static const struct option long_options[] = {
	{ "dir", required_argument, NULL, OPTION_DIR },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "metrics", required_argument, NULL, OPTION_METRICS },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "push", required_argument, NULL, OPTION_PUSH },
	{ "otlp", required_argument, NULL, OPTION_OTLP },
	{ "push-tenant", required_argument, NULL, OPTION_PUSH_TENANT },
	{ "push-user", required_argument, NULL, OPTION_PUSH_USER },
	{ "push-password-file", required_argument, NULL, OPTION_PUSH_PASSWORD_FILE },
	{ "push-token-file", required_argument, NULL, OPTION_PUSH_TOKEN_FILE },
	{ "push-ca", required_argument, NULL, OPTION_PUSH_CA },
	{ "push-cert", required_argument, NULL, OPTION_PUSH_CERT },
	{ "push-timeout", required_argument, NULL, OPTION_PUSH_TIMEOUT },
	{ "push-max-age", required_argument, NULL, OPTION_PUSH_MAX_AGE },
	{ "help", no_argument, NULL, 'h' },
	LIVE_LONG_OPTIONS,
	SAMPLING_LONG_OPTIONS,
	{ 0 },
};

static int parse_period(const char *flag, uint64_t *ns)
{
	if (!parse_duration(optarg, ns) && *ns >= 100 * NS_PER_MS && *ns <= DAY_NS)
		return 0;
	return usage_error("agent",
			   "%s takes from 0.1 seconds to a day, such as 15 or 5m, not `%s`", flag,
			   optarg);
}

static int check(const char *flag, const char *fault)
{
	return fault ? usage_error("agent", "bad %s: %s", flag, fault) : 0;
}

static const char *check_tenant(const char *tenant)
{
	bool is_valid = *tenant && strlen(tenant) <= 150 && !tenant[strspn(tenant, TENANT_BYTES)];

	return is_valid ? NULL : "it has up to 150 letters, digits and any of !-_.*'()";
}

static int take_server(struct uplink_options *uplink, const struct protocol *protocol)
{
	if (uplink->protocol && uplink->protocol != protocol)
		return usage_error("agent", "give either --push or --otlp");
	uplink->protocol = protocol;
	uplink->url = optarg;
	if (protocol == &otlp_protocol && !strcmp(optarg, OTLP_URL_FROM_ENVIRONMENT))
		return 0;
	return check(protocol->flag, uplink__check_url(optarg));
}

static int take_push_option(struct agent_options *options, int option)
{
	struct uplink_options *uplink = &options->uplink;

	options->needs_push = true;
	switch (option) {
	case OPTION_PUSH:
		return take_server(uplink, &pyroscope_protocol);
	case OPTION_OTLP:
		return take_server(uplink, &otlp_protocol);
	case OPTION_PUSH_TENANT:
		uplink->tenant = optarg;
		return check("--push-tenant", check_tenant(optarg));
	case OPTION_PUSH_USER:
		uplink->credentials.user = optarg;
		return check(
			"--push-user",
			strchr(optarg, ':')
				? "give the name alone, and the password with --push-password-file"
				: NULL);
	case OPTION_PUSH_PASSWORD_FILE:
		uplink->credentials.password_file = optarg;
		return 0;
	case OPTION_PUSH_TOKEN_FILE:
		uplink->credentials.token_file = optarg;
		return 0;
	case OPTION_PUSH_CA:
		uplink->ca_file = optarg;
		return 0;
	case OPTION_PUSH_CERT:
		uplink->certificate_file = optarg;
		/* What follows could be meant as the key's password. */
		return check("--push-cert", strchr(optarg, ':') ? "its path must have no :" : NULL);
	case OPTION_PUSH_TIMEOUT:
		return parse_period("--push-timeout", &uplink->timeout_ns);
	default:
		options->has_max_age = true;
		return check("--push-max-age", parse_duration(optarg, &options->push.max_age_ns)
						       ? "it takes seconds, such as 3600 or 2h"
						       : NULL);
	}
}

static int take_labels(struct agent_options *options, const struct protocol *protocol)
{
	vec_for_each(label, &options->labels) {
		const char *fault = protocol__add_label(protocol, &options->push.labels, *label);

		if (fault)
			return usage_error("agent", "bad --label `%.80s`: %s", *label, fault);
	}
	return 0;
}

static int take_option(struct agent_options *options, int option, char **argv)
{
	uint64_t *max_bytes = &options->intervals.max_bytes;

	switch (option) {
	case OPTION_DIR:
		options->folder = optarg;
		return check("--dir", *optarg ? NULL : "it is empty");
	case OPTION_INTERVAL:
		return parse_period("--interval", &options->intervals.length_ns);
	case OPTION_MAX_SIZE:
		if (!parse_size(optarg, max_bytes) && *max_bytes >= KIB)
			return 0;
		return usage_error("agent", "--max-size takes a size such as 500M or 2G, not `%s`",
				   optarg);
	case OPTION_METRICS:
		free(options->metrics_path);
		options->metrics_path = xstrdup(optarg);
		return check("--metrics", *optarg ? NULL : "it is empty");
	case OPTION_LABEL:
		vec_push(&options->labels, optarg);
		return 0;
	case OPTION_PUSH ... OPTION_PUSH_MAX_AGE:
		return take_push_option(options, option);
	case 'h':
		options->help = true;
		return 0;
	default:
		return live_options__parse(&options->live, option, argv);
	}
}

static int finish(struct agent_options *options, int argc, char **argv)
{
	const struct credentials *credentials = &options->uplink.credentials;
	const struct protocol *protocol = options->uplink.protocol ?: &pyroscope_protocol;

	if (take_labels(options, protocol))
		return EXIT_USAGE;
	if (!options->has_max_age)
		options->push.max_age_ns = protocol->max_age_ns;
	if (options->needs_push && !options->uplink.url)
		return usage_error("agent", "the --push-... options need --push URL or --otlp URL");
	if (credentials->user && credentials->token_file)
		return usage_error("agent", "give either --push-user or --push-token-file");
	if (credentials->password_file && !credentials->user)
		return usage_error("agent", "--push-password-file needs --push-user");
	options->intervals.are_sent = options->uplink.url;
	if (!options->metrics_path)
		options->metrics_path = xasprintf("%s/truestack.prom", options->folder);
	return live_options__finish(&options->live, argc, argv);
}

int agent_options__parse(struct agent_options *options, int argc, char **argv)
{
	int status = 0, option;

	*options = (struct agent_options){ .folder = DEFAULT_FOLDER,
					   .intervals = { 60 * NS_PER_SEC, 1024 * MIB } };
	live_options__init(&options->live, "cpu-clock");
	options->live.capture.frequency_hz = DEFAULT_FREQUENCY_HZ;
	options->live.capture.saves_memory = true;
	while (!status &&
	       (option = getopt_long(argc, argv, "+:h" LIVE_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	return status || options->help ? status : finish(options, argc, argv);
}

void agent_options__release(struct agent_options *options)
{
	live_options__release(&options->live);
	credentials__release(&options->uplink.credentials);
	pairs__release(&options->push.labels);
	vec_free(&options->labels);
	free(options->metrics_path);
}
