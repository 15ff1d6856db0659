#include "cli/live_options.h"

#include "base/text.h"
#include "cli/usage.h"
#include "system/procfs.h"

#define TASK_FREQUENCY_HZ 999
#define WIDE_FREQUENCY_HZ 99
#define MAX_FREQUENCY_HZ 100000

void live_options__init(struct live_options *options, const char *counter)
{
	*options = (struct live_options){ .capture = { .counter = counter,
						       .stack_limit = DEFAULT_STACK_LIMIT } };
}

void live_options__release(struct live_options *options)
{
	vec_free(&options->capture.target.cpus);
	vec_free(&options->capture.target.pids);
	vec_free(&options->capture.target.tids);
}

static int parse_ids(const char *command, int flag, const char *example, uint32_t largest,
		     struct idlist *ids)
{
	if (!idlist__parse(ids, optarg, largest))
		return 0;
	return usage_error(command, "-%c takes numbers up to %u, such as %s, not `%s`", flag,
			   largest, example, optarg);
}

static int parse_bounded_size(const char *command, const char *flag, uint64_t least, uint64_t most,
			      uint64_t *size)
{
	if (!parse_size(optarg, size) && *size >= least && *size <= most)
		return 0;
	return usage_error(command, "%s takes a size from %s to %s, such as 512K, not `%s`", flag,
			   format_size(least).text, format_size(most).text, optarg);
}

static int parse_frequency(const char *command, struct capture_options *capture)
{
	uint64_t hz;

	if (parse_u64(optarg, &hz) || !hz || hz > MAX_FREQUENCY_HZ)
		return usage_error(command, "-F takes samples a second, from 1 to %d, not `%s`",
				   MAX_FREQUENCY_HZ, optarg);
	capture->frequency_hz = hz;
	return 0;
}

static int parse_counter(const char *command, struct live_options *options)
{
	struct capture_options *capture = &options->capture;
	AUTO(free) char *names = counter__names();

	if (!counter__exists(optarg))
		return usage_error(command, "unknown event `%s`; -e takes one of %s", optarg,
				   names);
	if (options->has_counter && strcmp(capture->counter, optarg))
		return usage_error(command, "-e takes one event; record `%s` and `%s` in two runs",
				   capture->counter, optarg);
	options->has_counter = true;
	capture->counter = optarg;
	return 0;
}

static int parse_mappings(const char *command, struct capture_options *capture)
{
	static const char *const names[] = { [MAPPINGS_AUTO] = "auto",
					     [MAPPINGS_FENTRY] = "fentry",
					     [MAPPINGS_TRACEPOINTS] = "tracepoints" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(optarg, names[i])) {
			capture->mappings = i;
			return 0;
		}
	}
	return usage_error(command, "--mappings takes auto, fentry or tracepoints, not `%s`",
			   optarg);
}

int live_options__parse(struct live_options *options, int option, char **argv)
{
	struct capture_options *capture = &options->capture;
	const char *command = argv[0];

	options->given = true;
	switch (option) {
	case 'a':
		options->whole_machine = true;
		return 0;
	case 'C':
		return parse_ids(command, option, "0-3,8", MAX_CPU, &capture->target.cpus);
	case 'p':
		return parse_ids(command, option, "812,1044", INT32_MAX, &capture->target.pids);
	case 't':
		return parse_ids(command, option, "812,1044", INT32_MAX, &capture->target.tids);
	case 'G':
		if (capture->target.cgroup || !*optarg)
			return usage_error(command, "-G takes one cgroup, such as /system.slice");
		capture->target.cgroup = optarg;
		return 0;
	case 'F':
		return parse_frequency(command, capture);
	case 'e':
		return parse_counter(command, options);
	case OPTION_DURATION:
		if (parse_duration(optarg, &options->duration_ns) || !options->duration_ns)
			return usage_error(
				command,
				"--duration takes seconds, such as 10, 0.5 or 2m, not `%s`",
				optarg);
		return 0;
	case OPTION_RING_SIZE:
		return parse_bounded_size(command, "--ring-size", MIN_RING_SIZE, MAX_RING_SIZE,
					  &capture->ring_size);
	case OPTION_STACK_LIMIT:
		return parse_bounded_size(command, "--stack-limit", MIN_STACK_LIMIT,
					  MAX_STACK_LIMIT, &capture->stack_limit);
	case OPTION_OFF_CPU:
		capture->off_cpu = true;
		return 0;
	case OPTION_USER:
		options->user = optarg;
		return 0;
	case OPTION_MAPPINGS:
		return parse_mappings(command, capture);
	default:
		return usage_bad_option(option, argv);
	}
}

bool live_options__targets_command(const struct live_options *options)
{
	const struct target *target = &options->capture.target;

	return options->command && !options->whole_machine && !target->cpus.count &&
	       !target->pids.count && !target->tids.count && !target->cgroup;
}

int live_options__finish(struct live_options *options, int argc, char **argv)
{
	struct capture_options *capture = &options->capture;
	bool tasks = target__is_tasks(&capture->target);

	if (optind < argc) {
		options->command = argv + optind;
		options->given = true;
	}
	if (options->whole_machine + tasks + !!capture->target.cgroup > 1)
		return usage_error(argv[0], "give one target: -a, -G, or -p and -t");
	if (options->user && optind >= argc)
		return usage_error(argv[0], "--user says who runs a COMMAND, and none was given");
	if (capture->counter && !capture->frequency_hz)
		capture->frequency_hz = tasks || live_options__targets_command(options)
						? TASK_FREQUENCY_HZ
						: WIDE_FREQUENCY_HZ;
	return 0;
}

static void describe_ids(FILE *out, const char *what, const struct idlist *ids)
{
	if (ids->count)
		fprintf(out, "%s%s", ftell(out) ? ", " : "", what);
	for (size_t i = 0; i < ids->count; i++) {
		bool follows = i && ids->items[i - 1] + 1 == ids->items[i];
		bool precedes = i + 1 < ids->count && ids->items[i] + 1 == ids->items[i + 1];

		if (!follows || !precedes)
			fprintf(out, "%c%u", follows ? '-' : " ,"[i > 0], ids -> items[i]);
	}
}

char *live_options__describe(const struct live_options *options)
{
	const struct target *target = &options->capture.target;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	for (char **word = options->command; live_options__targets_command(options) && *word;
	     word++)
		fprintf(out, "%s%s", word == options->command ? "" : " ", *word);
	if (target->cgroup)
		fprintf(out, "cgroup %s", target->cgroup);
	describe_ids(out, "pid", &target->pids);
	describe_ids(out, "thread", &target->tids);
	describe_ids(out, "CPU", &target->cpus);
	if (!ftell(out))
		fputs("the whole machine", out);
	if (fclose(out))
		out_of_memory();
	return text;
}
