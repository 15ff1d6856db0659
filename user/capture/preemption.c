#include "capture/preemption.h"

#include <bpf/bpf.h>
#include <sys/utsname.h>

#include "preemption.skel.h"
#include "system/procfs.h"

/* The modes before it are `none` and `voluntary`. */
#define MODE_FULL 2

static int read_mode(void)
{
	struct preemption_bpf *bpf = preemption_bpf__open_and_load();
	LIBBPF_OPTS(bpf_test_run_opts, run);
	bool ran = bpf && !bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.read_mode), &run);

	preemption_bpf__destroy(bpf);
	return ran ? (int)run.retval : -1;
}

bool preemption__follows_from(const char *version, int mode, const char *command_line)
{
	if (!strstr(version, "PREEMPT_DYNAMIC"))
		return strstr(version, "PREEMPT");
	if (mode >= 0)
		return mode >= MODE_FULL;
	return !strstr(command_line, "preempt=none") && !strstr(command_line, "preempt=voluntary");
}

bool preemption__is_on(void)
{
	char command_line[4096] = "";
	struct utsname system;

	uname(&system);
	read_text("/proc/cmdline", command_line, sizeof(command_line));
	return preemption__follows_from(system.version, read_mode(), command_line);
}
