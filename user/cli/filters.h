/* The options that choose samples, shared by every command that reads a recording. */
#pragma once

#include "profile/filter.h"

/* A command's own long options count up from OPTION_AFTER_FILTERS. */
enum {
	OPTION_PID = 256,
	OPTION_TID,
	OPTION_CGROUP,
	OPTION_NAMESPACE,
	OPTION_POD,
	OPTION_CONTAINER,
	OPTION_TIME,
	OPTION_EVENT,
	OPTION_AFTER_FILTERS
};

#define FILTER_SHORT_OPTIONS "c:d:C:"
/* The plurals are perf's. */
/* clang-format off */
#define FILTER_LONG_OPTIONS \
	{ "comm", required_argument, NULL, 'c' }, \
	{ "comms", required_argument, NULL, 'c' }, \
	{ "dso", required_argument, NULL, 'd' }, \
	{ "dsos", required_argument, NULL, 'd' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "pid", required_argument, NULL, OPTION_PID }, \
	{ "tid", required_argument, NULL, OPTION_TID }, \
	{ "cgroup", required_argument, NULL, OPTION_CGROUP }, \
	{ "namespace", required_argument, NULL, OPTION_NAMESPACE }, \
	{ "pod", required_argument, NULL, OPTION_POD }, \
	{ "container", required_argument, NULL, OPTION_CONTAINER }, \
	{ "time", required_argument, NULL, OPTION_TIME }, \
	{ "event", required_argument, NULL, OPTION_EVENT }
/* clang-format on */

#define FILTER_HELP                                                                              \
	"Filters (a list is separated by commas):\n"                                             \
	"  -c, --comm NAMES       Threads with these names\n"                                    \
	"      --pid PIDS         These processes\n"                                             \
	"      --tid TIDS         These threads\n"                                               \
	"  -d, --dso NAMES        Samples taken in these objects, by name or path\n"             \
	"      --cgroup NAMES     Units, containers or pods, or paths with their descendants\n"  \
	"      --namespace NAMES  These Kubernetes namespaces\n"                                 \
	"      --pod NAMES        These pods or workloads, as NAME or NAMESPACE/NAME\n"          \
	"      --container NAMES  These containers, by name or id\n"                             \
	"  -C, --cpu CPUS         These CPUs, as in 0,2-3\n"                                     \
	"      --time FROM,TO     Seconds as `events` prints them, or +SECONDS from the start\n" \
	"      --event NAMES      These events\n"

/* False if there are none. Where a name may hold a comma, `whole_too` adds the list itself too. */
bool add_names(struct name_list *list, const char *text, bool whole_too);

/*
 * Takes any result of getopt_long that is not the command's own: 0 for a good filter, else
 * EXIT_USAGE, reported.
 */
int filter_option(struct filter *filter, int option, char **argv);
