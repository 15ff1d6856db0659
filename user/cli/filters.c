#include "cli/filters.h"

#include "base/text.h"
#include "cli/usage.h"

bool add_names(struct name_list *list, const char *text, bool whole_too)
{
	AUTO(free) char *copy = xstrdup(text);
	size_t before = list->count;
	char *rest = NULL;

	if (whole_too && strchr(text, ','))
		vec_push(list, xstrdup(text));
	for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
		vec_push(list, xstrdup(name));
	return list->count > before;
}

static bool add_ranges(struct range_list *list, const char *text)
{
	AUTO(free) char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		char *last_text = strsep(&rest, ","), *first_text = strsep(&last_text, "-");
		uint64_t first, last;

		if (parse_u64(first_text, &first) || parse_u64(last_text ?: first_text, &last) ||
		    first > last || last > INT32_MAX)
			return false;
		vec_push(list, (struct range){ first, last });
	}
	return true;
}

static bool parse_bound(const char *text, struct time_bound *bound)
{
	*bound = (struct time_bound){ .set = *text, .relative = *text == '+' };
	return !bound->set || !parse_duration(text + bound->relative, &bound->ns);
}

static bool set_times(struct filter *filter, const char *text)
{
	AUTO(free) char *copy = xstrdup(text);
	char *to = copy, *from = strsep(&to, ",");

	if (!to || !parse_bound(from, &filter->from) || !parse_bound(to, &filter->to))
		return false;
	return !filter->to.set || filter->from.relative != filter->to.relative ||
	       filter->from.ns <= filter->to.ns;
}

static int check(bool good, char **argv, const char *option, const char *wanted)
{
	return good ? 0 : usage_error(argv[0], "--%s needs %s, not `%s`", option, wanted, optarg);
}

int filter_option(struct filter *filter, int option, char **argv)
{
	switch (option) {
	case 'c':
		return check(add_names(&filter->comms, optarg, true), argv, "comm", "names");
	case 'd':
		return check(add_names(&filter->dsos, optarg, true), argv, "dso", "names");
	case OPTION_CGROUP:
		return check(add_names(&filter->cgroups, optarg, true), argv, "cgroup",
			     "names or paths");
	case OPTION_NAMESPACE:
		return check(add_names(&filter->namespaces, optarg, false), argv, "namespace",
			     "names");
	case OPTION_POD:
		return check(add_names(&filter->pods, optarg, false), argv, "pod", "names");
	case OPTION_CONTAINER:
		return check(add_names(&filter->containers, optarg, false), argv, "container",
			     "names");
	case OPTION_EVENT:
		return check(add_names(&filter->events, optarg, false), argv, "event", "names");
	case OPTION_PID:
		return check(add_ranges(&filter->pids, optarg), argv, "pid",
			     "numbers such as 12,34");
	case OPTION_TID:
		return check(add_ranges(&filter->tids, optarg), argv, "tid",
			     "numbers such as 12,34");
	case 'C':
		return check(add_ranges(&filter->cpus, optarg), argv, "cpu",
			     "a list such as 0,2-3");
	case OPTION_TIME:
		return check(set_times(filter, optarg), argv, "time",
			     "FROM,TO in seconds, such as +1.5,+3");
	default:
		return usage_bad_option(option, argv);
	}
}
