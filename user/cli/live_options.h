/* The options of every command that captures: the target, the command to run, and the tuning. */
#pragma once

#include <getopt.h>

#include "capture/options.h"

enum {
	OPTION_DURATION = 512,
	OPTION_RING_SIZE,
	OPTION_STACK_LIMIT,
	OPTION_USER,
	OPTION_MAPPINGS,
	OPTION_OFF_CPU,
	OPTION_WALL,
	OPTION_ALLOC,
	OPTION_ALLOC_GAP,
	OPTION_NO_INHERIT,
	OPTION_CALL_GRAPH,
	OPTION_AFTER_LIVE
};

#define LIVE_SHORT_OPTIONS "aC:p:t:G:u:"
/* clang-format off */
#define LIVE_LONG_OPTIONS \
	{ "all-cpus", no_argument, NULL, 'a' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "cgroup", required_argument, NULL, 'G' }, \
	{ "uid", required_argument, NULL, 'u' }, \
	{ "no-inherit", no_argument, NULL, OPTION_NO_INHERIT }, \
	{ "duration", required_argument, NULL, OPTION_DURATION }, \
	{ "ring-size", required_argument, NULL, OPTION_RING_SIZE }, \
	{ "user", required_argument, NULL, OPTION_USER }, \
	{ "mappings", required_argument, NULL, OPTION_MAPPINGS }

#define SAMPLING_SHORT_OPTIONS "F:e:c:"
#define SAMPLING_LONG_OPTIONS \
	{ "freq", required_argument, NULL, 'F' }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "count", required_argument, NULL, 'c' }, \
	{ "wall", no_argument, NULL, OPTION_WALL }, \
	{ "alloc", no_argument, NULL, OPTION_ALLOC }, \
	{ "alloc-gap", required_argument, NULL, OPTION_ALLOC_GAP }, \
	{ "off-cpu", no_argument, NULL, OPTION_OFF_CPU }, \
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH }, \
	{ "stack-limit", required_argument, NULL, OPTION_STACK_LIMIT }
/* clang-format on */

#define TARGET_HELP                                                                                    \
	"Target (COMMAND and its descendants, or without one the whole machine):\n"                    \
	"  -a, --all-cpus          The whole machine\n"                                                \
	"  -C, --cpu CPUS          These CPUs, such as 0-3,8\n"                                        \
	"  -p, --pid PID[,PID]     These processes and their descendants, present and future\n"        \
	"  -t, --tid TID[,TID]     These threads\n"                                                    \
	"  -G, --cgroup CGROUP     A cgroup's path or unit; a container, pod, workload or namespace\n" \
	"  -u, --uid USER          All that this user runs, by name or number\n"                       \
	"      --no-inherit        Leave out the descendants of COMMAND or of -p\n"                    \
	"With both a target and a COMMAND: the target, for as long as COMMAND runs.\n"
#define LIVE_HELP                                                                                    \
	"      --duration SECONDS  Stop after this long, and end COMMAND\n"                          \
	"      --user NAME         Run COMMAND as this user\n"                                       \
	"      --ring-size SIZE    The kernel's buffer, such as 64M (a second of samples or more)\n" \
	"      --mappings SOURCE   auto, fentry or tracepoints (auto: fentry where it loads)\n"
#define SAMPLING_HELP                                                                                  \
	"  -F, --freq HZ           Samples a second, or max (999 for a command, -p or -t; else 99)\n"  \
	"  -e, --event EVENT       What to sample: cpu-clock, cycles, page-faults... (cpu-clock)\n"    \
	"                          Several may be given, also as cycles:u, sched:sched_switch,\n"      \
	"                          uprobe:PATH:FUNCTION or usdt:PATH:PROVIDER:NAME\n"                  \
	"  -c, --count N           A sample for every N events, in place of -F\n"                      \
	"      --off-cpu           Also record where threads wait, for how long, and who wakes them\n" \
	"      --wall              That, and the time that they wait for a CPU\n"                      \
	"      --alloc             Record the heap: who allocates, and what is not freed\n"            \
	"      --alloc-gap SIZE    The same, with a sample for about every SIZE bytes (32K)\n"         \
	"      --call-graph MODE   Accepted as in perf, like -g; whole stacks are always taken\n"      \
	"      --stack-limit SIZE  The most that a sample copies of a stack, up to 2M (256K)\n"

struct live_options {
	struct capture_options capture;
	bool whole_machine;
	const char *default_event; /* NULL for a command that does not sample */
	uint64_t duration_ns; /* 0 for no limit */
	const char *user;
	char **command; /* NULL for none */
	bool given; /* any of these options, or a command */
};

/* `counter` is the default; NULL for a command that does not sample. */
void live_options__init(struct live_options *options, const char *counter);
void live_options__release(struct live_options *options);

/* Takes a result of getopt_long that the command does not know. Zero or an exit status. */
int live_options__parse(struct live_options *options, int option, char **argv);
/* After the last option: takes the command, checks the whole and fills in the defaults. */
int live_options__finish(struct live_options *options, int argc, char **argv);

/* Whether the command itself is what is profiled. */
bool live_options__targets_command(const struct live_options *options);
/* For people. The caller frees it. */
char *live_options__describe(const struct live_options *options);
