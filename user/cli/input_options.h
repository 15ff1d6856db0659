/* The options of every command that reads recordings: which, and where their files are. */
#pragma once

#include <getopt.h>

#include "base/vec.h"
#include "debuginfo/annotate.h"
#include "event/frame_choice.h"
#include "fleet/wallclock.h"

enum {
	OPTION_SYMFS = 768,
	OPTION_VMLINUX,
	OPTION_KALLSYMS,
	OPTION_GUEST_VMLINUX,
	OPTION_GUEST_KALLSYMS,
	OPTION_GUEST_MODULES,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_FRAMES,
	OPTION_SINCE,
	OPTION_UNTIL,
};

#define INPUT_SHORT_OPTIONS "i:"
/* clang-format off */
#define INPUT_LONG_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "since", required_argument, NULL, OPTION_SINCE }, \
	{ "until", required_argument, NULL, OPTION_UNTIL }, \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "vmlinux", required_argument, NULL, OPTION_VMLINUX }, \
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS }, \
	{ "guestvmlinux", required_argument, NULL, OPTION_GUEST_VMLINUX }, \
	{ "guestkallsyms", required_argument, NULL, OPTION_GUEST_KALLSYMS }, \
	{ "guestmodules", required_argument, NULL, OPTION_GUEST_MODULES }, \
	{ "frames", required_argument, NULL, OPTION_FRAMES }, \
	{ "inline", no_argument, NULL, OPTION_INLINE }, \
	{ "no-inline", no_argument, NULL, OPTION_NO_INLINE }

#define INPUT_HELP \
	"Input:\n" \
	"  -i, --input FILE       A recording, archive or perf.data, or - (truestack.data);\n" \
	"                         several of them, or a folder, are merged\n" \
	"      --since TIME       Samples from then on: '10 minutes ago', 14:30, 2026-03-01\n" \
	"      --until TIME       Samples before then; FILE@TIME..TIME sets both for one input\n" \
	"      --symfs DIR        Look for binaries and debug files under this folder too\n" \
	"      --vmlinux FILE     The recorded kernel's image\n" \
	"      --kallsyms FILE    A copy of the recorded kernel's /proc/kallsyms\n" \
	"      --guestvmlinux FILE, --guestkallsyms FILE, --guestmodules FILE\n" \
	"                         The same for a guest in a perf.data, and its /proc/modules\n" \
	"      --frames WHICH     language: a language's functions in place of its interpreter;\n" \
	"                         all: both; native: no interpreted functions (language)\n" \
	"      --inline           Count inlined calls as functions, from debug information\n" \
	"      --no-inline        Leave them out, of stacks and source lines too\n"
/* clang-format on */

/* The one switch for inlined calls. */
enum inlined_calls {
	INLINED_BY_VIEW, /* stacks and lines show them, and tables of functions do not */
	INLINED_SHOWN,
	INLINED_LEFT_OUT,
};

/* Zeroed reads the default recording as it is stored. */
struct input_options {
	VEC(const char *) paths;
	struct window window;
	uint64_t now_ns; /* what `ago` counts from; 0 until it is needed */
	struct search_options search;
	enum detail detail; /* the command sets what it needs */
	enum inlined_calls inlined;
	enum frame_choice frames;
	bool no_arguments; /* the result may be shared */
};

/* `detail`, as the switch for inlined calls changes it. */
enum detail input_options__detail(const struct input_options *options);
void input_options__release(struct input_options *options);
/* Whether this result of getopt_long is one of INPUT_LONG_OPTIONS. */
bool is_input_option(int option);
/* Takes such a result: zero, or EXIT_USAGE, reported. */
int input_options__parse(struct input_options *options, int option, char **argv);
