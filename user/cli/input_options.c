#include "cli/input_options.h"

#include "cli/usage.h"

void input_options__release(struct input_options *options)
{
	vec_free(&options->paths);
}

enum detail input_options__detail(const struct input_options *options)
{
	if (options->inlined == INLINED_SHOWN && options->detail != DETAIL_RECORDED)
		return DETAIL_INLINES;
	if (options->inlined == INLINED_LEFT_OUT && options->detail == DETAIL_INLINES)
		return DETAIL_LINES;
	return options->detail;
}

bool is_input_option(int option)
{
	return option == 'i' || (option >= OPTION_SYMFS && option <= OPTION_UNTIL);
}

static int parse_time(struct input_options *options, const char *command, const char *flag,
		      uint64_t *ns)
{
	const struct window *window = &options->window;

	options->now_ns = options->now_ns ?: realtime_ns();
	if (wallclock__parse(optarg, options->now_ns, ns))
		return usage_error(command,
				   "%s takes a time such as " WALLCLOCK_EXAMPLES ", not `%s`", flag,
				   optarg);
	if (window->until_ns && window->since_ns >= window->until_ns)
		return usage_error(command, "--since (%s) must be earlier than --until (%s)",
				   wallclock__format(window->since_ns).text,
				   wallclock__format(window->until_ns).text);
	return 0;
}

static int parse_frames(struct input_options *options, const char *command)
{
	static const char *const names[] = {
		[FRAMES_LANGUAGE] = "language", [FRAMES_ALL] = "all", [FRAMES_NATIVE] = "native"
	};

	for (options->frames = 0; options->frames < ARRAY_SIZE(names); options->frames++)
		if (!strcasecmp(optarg, names[options->frames]))
			return 0;
	return usage_error(command, "--frames takes language, all or native, not `%s`", optarg);
}

int input_options__parse(struct input_options *options, int option, char **argv)
{
	struct search_options *search = &options->search;
	const char **paths[] = { &search->symfs,	  &search->vmlinux,
				 &search->kallsyms,	  &search->guest_vmlinux,
				 &search->guest_kallsyms, &search->guest_modules };

	if (option == OPTION_SINCE)
		return parse_time(options, argv[0], "--since", &options->window.since_ns);
	if (option == OPTION_UNTIL)
		return parse_time(options, argv[0], "--until", &options->window.until_ns);
	if (option == OPTION_FRAMES)
		return parse_frames(options, argv[0]);
	if (option == 'i')
		vec_push(&options->paths, optarg);
	else if (option == OPTION_INLINE || option == OPTION_NO_INLINE)
		options->inlined = option == OPTION_INLINE ? INLINED_SHOWN : INLINED_LEFT_OUT;
	else
		*paths[option - OPTION_SYMFS] = optarg;
	return 0;
}
