#include "cli/perf_commands.h"

#include <string.h>

#include "base/util.h"

#define ONLY_PERF "truestack has nothing like it, so keep using perf for this"

static const struct {
	const char *word, *advice;
} commands[] = {
	{ "stat",
	  "`perf stat` counts exactly. To see where an event happens, type `truestack record -e EVENT -- COMMAND`, then `truestack report`" },
	{ "list",
	  "`truestack record --help` lists the kinds of event under -e, and `truestack doctor` says what this machine offers" },
	{ "trace",
	  "to see who makes a system call, type `truestack record -e syscalls:sys_enter_NAME -- COMMAND`, then `truestack script`" },
	{ "sched",
	  "to see waits for a CPU and who ended them, type `truestack record --wall -- COMMAND`, then `truestack report`" },
	{ "lock",
	  "to see where threads block, type `truestack record --off-cpu -- COMMAND`, then `truestack report`" },
	{ "probe",
	  "no probe need be added first: type `truestack record -e uprobe:PATH:FUNCTION -- COMMAND`" },
	{ "mem",
	  "for allocations type `truestack record --alloc -- COMMAND`, and for page faults `truestack record -e page-faults -- COMMAND`; loads and stores need `perf mem`" },
	{ "kmem", "to see who allocates in the kernel, type `truestack record -e kmem:kmalloc`" },
	{ "timechart", "`truestack view` has a timeline of processes and threads" },
	{ "inject",
	  "nothing need be injected: `truestack record` reads build-ids, perf maps and jitdumps itself" },
	{ "evlist", "`truestack report` names a recording's events in its header" },
	{ "buildid-list",
	  "`truestack report --mmaps` lists a recording's files, and `truestack archive` packs them" },
	{ "buildid-cache", "type `truestack cache`" },
	{ "data", "to convert a recording, type `truestack export --format FORMAT`" },
	{ "kvm",
	  "`truestack report -i FILE` reads what `perf kvm record` wrote; name the guest's symbols by --guestkallsyms" },
	{ "version", "type `truestack --version`" },
	{ "check", "type `truestack doctor`" },
	{ "test", "`truestack doctor` checks what works on this machine" },
	{ "config", "truestack has no settings but its options" },
	{ "bench", ONLY_PERF },
	{ "c2c", ONLY_PERF },
	{ "daemon", "to profile without end, type `truestack agent`" },
	{ "ftrace", ONLY_PERF },
	{ "iostat", ONLY_PERF },
	{ "kallsyms", ONLY_PERF },
	{ "kwork", ONLY_PERF },
};

const char *perf_command_advice(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i].word))
			return commands[i].advice;
	return NULL;
}
