#include "capture/support.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/hazards.h"
#include "system/procfs.h"

const struct capability *support__capabilities(void)
{
	static const struct capability needed[] = {
		{ CAP_BPF, "CAP_BPF" },
		{ CAP_PERFMON, "CAP_PERFMON" },
		{ CAP_SYS_PTRACE, "CAP_SYS_PTRACE",
		  "other users' running processes and containers have no names" },
		{ CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH",
		  "cgroups and other users' private files have no names" },
		{ CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE",
		  "deleted libraries have no names" },
		{ CAP_SYSLOG, "CAP_SYSLOG", "the kernel's functions may have no names" },
		{ 0 },
	};

	return needed;
}

bool support__has_capability(int number)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { 0 };

	if (syscall(SYS_capget, &header, sets))
		return false;
	uint64_t effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;

	/* The newest three were split off CAP_SYS_ADMIN, which still grants them. */
	return (effective >> number & 1) ||
	       (number >= CAP_PERFMON && (effective >> CAP_SYS_ADMIN & 1));
}

bool support__has_btf(void)
{
	char magic[2];

	return read_bytes_at(-1, "/sys/kernel/btf/vmlinux", magic, sizeof(magic)) == sizeof(magic);
}

bool support__has_recent_bpf(void)
{
	const struct bpf_insn empty[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					  { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_test_run_opts, run);
	AUTO(close)
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual BSD/GPL", empty,
			       ARRAY_SIZE(empty), NULL);

	/* The ring buffer (457f44363a88), and running a program by hand (1b4d60ec162f). */
	return libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) == 1 && fd >= 0 &&
	       !bpf_prog_test_run_opts(fd, &run);
}

bool support__has_cookies(void)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_attach_cookie, NULL) == 1;
}

bool support__has_ia32(void)
{
	return !access("/proc/sys/abi/vsyscall32", F_OK);
}

bool support__has_modules(void)
{
	return !access("/proc/modules", F_OK);
}

bool support__is_locked_down(void)
{
	char modes[128];

	return !read_text("/sys/kernel/security/lockdown", modes, sizeof(modes)) &&
	       strstr(modes, "[confidentiality]");
}

int support__check(void)
{
	const struct capability *capability = support__capabilities();

	for (; !capability->without; capability++) {
		if (!support__has_capability(capability->number))
			return log_fail(
				-EPERM,
				"recording needs root, or at least CAP_BPF and CAP_PERFMON; run it with sudo");
	}
	if (!procfs__is_ours())
		return log_fail(
			-ENOENT,
			"/proc is missing, or belongs to another pid namespace; mount this one's with `mount -t proc proc /proc`");
	if (!support__has_btf())
		return log_fail(
			-ENOENT,
			"the kernel has no BTF: /sys/kernel/btf/vmlinux is missing; mount /sys, or boot a kernel of 5.10 or later built with CONFIG_DEBUG_INFO_BTF=y");
	const struct hazard *hazard = hazards__find();

	if (hazard)
		return log_fail(-ENOTSUP, "nothing was recorded, because %s. %s", hazard->cause,
				hazard->remedy);
	for (; capability->name; capability++) {
		if (!support__has_capability(capability->number))
			log_warning("without %s, %s", capability->name, capability->without);
	}
	return 0;
}

int support__explain_failure(int err, enum mapping_source mappings)
{
	struct utsname system;

	uname(&system);
	if (support__is_locked_down())
		log_error(
			"the kernel is in confidentiality lockdown, which forbids profiling; boot with lockdown=integrity");
	else if (err != -EPERM && !support__has_recent_bpf())
		log_error(
			"kernel %s is too old: it lacks BPF features that came with 5.10; boot 5.10 or later",
			system.release);
	else if (mappings == MAPPINGS_FENTRY)
		log_error(
			"this kernel does not take fentry programs (%s); use --mappings tracepoints",
			strerror(-err));
	else if (err == -EPERM || err == -ENOMEM)
		log_error(
			"the kernel refused the BPF programs (%s); run as the host's root, outside any seccomp filter, with `ulimit -l unlimited`, or try a smaller --ring-size",
			strerror(-err));
	else
		log_error(
			"kernel %s did not accept the BPF programs (%s); TRUESTACK_DEBUG=1 shows its reasons",
			system.release, strerror(-err));
	return err;
}
