#include "cli/live_options.h"

#include "base/text.h"
#include "cli/usage.h"
#include "event/counter.h"
#include "system/account.h"
#include "system/procfs.h"

#define TASK_FREQUENCY_HZ 999
#define WIDE_FREQUENCY_HZ 99
#define MAX_FREQUENCY_HZ 100000

void live_options__init(struct live_options *options, const char *counter)
{
	*options = (struct live_options){ .capture.stack_limit = DEFAULT_STACK_LIMIT,
					  .default_event = counter };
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

	if (!strcmp(optarg, "max"))
		hz = min_u64(read_number(MAX_SAMPLE_RATE_FILE, MAX_FREQUENCY_HZ), MAX_FREQUENCY_HZ);
	else if (parse_u64(optarg, &hz) || !hz || hz > MAX_FREQUENCY_HZ)
		return usage_error(command,
				   "-F takes samples a second, from 1 to %d or max, not `%s`",
				   MAX_FREQUENCY_HZ, optarg);
	capture->frequency_hz = hz;
	return 0;
}

static int add_event(const char *command, struct capture_options *capture, const char *word)
{
	struct event_spec event;
	AUTO(free) char *problem = event_spec__parse(&event, word);

	if (problem)
		return usage_error(command, "%s", problem);
	for (size_t i = 0; i < capture->event_count; i++)
		if (!strcmp(capture->events[i].name, word))
			return 0;
	if (capture->event_count == MAX_EVENTS)
		return usage_error(command, "one recording takes at most %d events", MAX_EVENTS);
	capture->events[capture->event_count++] = event;
	return 0;
}

static int parse_events(const char *command, struct capture_options *capture)
{
	AUTO(free) char *list = xstrdup(optarg);
	int status = 0;

	for (char *rest = list; rest && !status;)
		status = add_event(command, capture, strsep(&rest, ","));
	return status;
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

static int parse_user(const char *command, struct target *target)
{
	AUTO(account__free) struct account *account = NULL;

	if (target->user)
		return usage_error(command, "-u takes one user");
	if (account__find(optarg, &account))
		return EXIT_FAILURE;
	target->user = optarg;
	target->uid = account->uid;
	return 0;
}

/* perf's size of a copy is left unread: its largest is a quarter of our default. */
static int check_call_graph(const char *command)
{
	AUTO(free) char *mode = xstrndup(optarg, strcspn(optarg, ","));

	if (!strcmp(mode, "fp") || !strcmp(mode, "dwarf") || !strcmp(mode, "lbr"))
		return 0;
	return usage_error(
		command,
		"--call-graph takes fp, dwarf or lbr, not `%s`; whole stacks are taken without it too",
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
	case 'u':
		return parse_user(command, &capture->target);
	case OPTION_NO_INHERIT:
		capture->target.skips_children = true;
		return 0;
	case OPTION_CALL_GRAPH:
		return check_call_graph(command);
	case 'F':
		return parse_frequency(command, capture);
	case 'e':
		return parse_events(command, capture);
	case 'c':
		if (parse_u64(optarg, &capture->period) || !capture->period ||
		    capture->period > INT32_MAX)
			return usage_error(command,
					   "-c takes a number of events, such as 1000, not `%s`",
					   optarg);
		return 0;
	case OPTION_ALLOC:
		capture->alloc_gap = capture->alloc_gap ?: DEFAULT_ALLOC_GAP;
		return 0;
	case OPTION_ALLOC_GAP:
		return parse_bounded_size(command, "--alloc-gap", 1, 1024 * MIB,
					  &capture->alloc_gap);
	case OPTION_WALL:
		capture->wall = capture->off_cpu = true;
		return 0;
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
	       !target->pids.count && !target->tids.count && !target->cgroup && !target->user;
}

static bool has_clock(const struct capture_options *capture)
{
	for (size_t i = 0; i < capture->event_count; i++)
		if (counter__named(capture->events[i].name).role == COUNTER_RUNNING)
			return true;
	return false;
}

/* Probes on the heap distort a profile of the CPU, so --alloc alone makes none. */
static int choose_events(const char *command, struct live_options *options)
{
	struct capture_options *capture = &options->capture;
	bool needs_default =
		capture->wall ? !has_clock(capture) : !capture->event_count && !capture->alloc_gap;
	int status = options->default_event && needs_default
			     ? add_event(command, capture, options->default_event)
			     : 0;

	if (status || !capture->period || !has_clock(capture))
		return status;
	/* A clock counts nanoseconds, so one number cannot serve it and another event. */
	if (capture->event_count > 1)
		return 0;
	if (capture->period < NS_PER_SEC / MAX_FREQUENCY_HZ || capture->period > NS_PER_SEC)
		return usage_error(command,
				   "for a clock, -c takes nanoseconds from 10000 to 1000000000");
	capture->frequency_hz = NS_PER_SEC / capture->period;
	return 0;
}

static bool is_id(const char *word)
{
	uint64_t number;

	return !parse_u64(word, &number);
}

/* `-p $(pidof nginx)` gives a word for each, and all but the first would be taken for a command. */
static int check_stray_ids(const struct target *target, int argc, char **argv)
{
	const struct idlist *ids = target->pids.count ? &target->pids : &target->tids;
	int flag = target->pids.count ? 'p' : 't';

	if (optind == argc || !ids->count || !is_id(argv[optind]) ||
	    !strcmp(argv[optind - 1], "--"))
		return 0;
	AUTO(free) char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);

	if (!out)
		out_of_memory();
	vec_for_each(id, ids)
		fprintf(out, "%s%u", id == ids->items ? "" : ",", *id);
	for (int i = optind; i < argc && is_id(argv[i]); i++)
		fprintf(out, ",%s", argv[i]);
	if (fclose(out))
		out_of_memory();
	return usage_error(argv[0],
			   "-%c takes one word: put quotes around $(pidof NAME), or type -%c %s",
			   flag, flag, list);
}

int live_options__finish(struct live_options *options, int argc, char **argv)
{
	struct capture_options *capture = &options->capture;
	bool tasks = target__is_tasks(&capture->target);

	if (check_stray_ids(&capture->target, argc, argv))
		return EXIT_USAGE;
	if (optind < argc) {
		options->command = argv + optind;
		options->given = true;
	}
	if (options->whole_machine + tasks + !!capture->target.cgroup + !!capture->target.user > 1)
		return usage_error(argv[0], "give one target: -a, -G, -u, or -p and -t");
	if (options->user && optind >= argc)
		return usage_error(
			argv[0],
			"--user says who runs a COMMAND, and none was given; -u records all that a user runs");
	if (capture->alloc_gap && !tasks && !capture->target.cgroup && !capture->target.uid &&
	    !live_options__targets_command(options))
		return usage_error(
			argv[0],
			"--alloc would slow every program on the machine; give a COMMAND, -p or -G");
	int status = choose_events(argv[0], options);

	if (status)
		return status;
	if (options->default_event && !capture->frequency_hz)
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
	if (target->user)
		fprintf(out, "user %s", target->user);
	describe_ids(out, "pid", &target->pids);
	describe_ids(out, "thread", &target->tids);
	describe_ids(out, "CPU", &target->cpus);
	if (!ftell(out))
		fputs("the whole machine", out);
	if (fclose(out))
		out_of_memory();
	return text;
}
