#include "capture/hazards.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/perf_event.h>
#include <linux/version.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "system/procfs.h"
#include "usercopy.skel.h"

#define PROBE_COPIES 64

static uint32_t parse_version(const char *text)
{
	uint32_t parts[3] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		char *end;

		parts[i] = strtoul(text, &end, 10);
		if (*end != '.')
			break;
		text = end + 1;
	}
	return KERNEL_VERSION(parts[0], parts[1], parts[2]);
}

enum usercopy_fix hazards__usercopy_fix(const char *release, const char *version,
					const char *signature)
{
	/* Debian and Ubuntu keep the third number of the release at 0. */
	const char *debian = strstr(version, " Debian "), *ubuntu = strrchr(signature, ' ');
	uint32_t code = parse_version(debian ? debian + strlen(" Debian ") : ubuntu ?: release);

	if (code >> 8 != parse_version(release) >> 8)
		code = parse_version(release);
	if (code >= KERNEL_VERSION(6, 3, 10) ||
	    (code >= KERNEL_VERSION(6, 1, 36) && code < KERNEL_VERSION(6, 2, 0)))
		return USERCOPY_FIXED;
	return code < KERNEL_VERSION(5, 19, 0) ? USERCOPY_OLDER : USERCOPY_UNFIXED;
}

/* Counts this thread's calls of the function that takes the lock. */
static int watch_lock(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = read_number("/sys/bus/event_source/devices/kprobe/type", INT32_MAX),
		.kprobe_func = (uintptr_t) "find_vmap_area",
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

DEFINE_AUTO(usercopy_bpf__destroy, struct usercopy_bpf)

/* How many of PROBE_COPIES copies took the lock; negative if that cannot be watched. */
static int64_t count_locked_copies(void)
{
	AUTO(usercopy_bpf__destroy) struct usercopy_bpf *bpf = usercopy_bpf__open_and_load();
	AUTO(close) int watch = watch_lock();
	int64_t calls = 0;
	uint64_t args[] = { (uintptr_t)&calls };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	if (!bpf || watch < 0)
		return -1;
	for (int i = 0; i < PROBE_COPIES; i++) {
		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.copy), &run))
			return -1;
	}
	return read(watch, &calls, sizeof(calls)) == sizeof(calls) ? calls : -1;
}

/*
 * With CONFIG_HARDENED_USERCOPY, from 5.19 until commit d319f344561d, a copy from user memory into
 * vmalloc memory takes vmap_area_lock, and a tick that lands on its holder never returns. Vendors
 * add both the bug and the fix to older kernels, so a copy is tried. The version decides only
 * where it proves the fix, or where there are no kprobes to watch with.
 */
static bool copies_take_lock(const struct utsname *system)
{
	char signature[256] = "";

	read_text("/proc/version_signature", signature, sizeof(signature));
	enum usercopy_fix fix = hazards__usercopy_fix(system->release, system->version, signature);

	if (fix == USERCOPY_FIXED)
		return false;
	int64_t locked = count_locked_copies();

	log_debug("%jd of %d copies took vmap_area_lock", (intmax_t)locked, PROBE_COPIES);
	return locked < 0 ? fix == USERCOPY_UNFIXED : locked >= PROBE_COPIES;
}

DEFINE_AUTO(btf__free, struct btf)

/* Until commit 8b62645b09f8 the ring had a spinlock_t, which sleeps under PREEMPT_RT. */
static bool ring_lock_sleeps(const struct utsname *system)
{
	if (!strstr(system->version, "PREEMPT_RT"))
		return false;
	AUTO(btf__free) struct btf *btf = btf__load_vmlinux_btf();
	int id = btf ? btf__find_by_name_kind(btf, "bpf_ringbuf", BTF_KIND_STRUCT) : -1;

	if (id < 0)
		return false;
	const struct btf_type *ring = btf__type_by_id(btf, id);

	for (int i = 0; i < btf_vlen(ring); i++) {
		const struct btf_type *type = btf__type_by_id(btf, btf_members(ring)[i].type);

		if (!strcmp(btf__name_by_offset(btf, type->name_off), "spinlock_t"))
			return true;
	}
	return false;
}

const struct hazard *hazards__find(void)
{
	static const struct hazard usercopy = {
		"this kernel can deadlock when BPF copies a stack in an interrupt",
		"Boot a kernel with commit d319f344561d (6.1.36, 6.3.10 or later), or with hardened_usercopy=off."
	};
	static const struct hazard ring_lock = {
		"this real-time kernel can deadlock when BPF writes to its ring buffer in an interrupt",
		"Boot a kernel with commit 8b62645b09f8 (6.12 has it), or one without PREEMPT_RT."
	};
	struct utsname system;

	uname(&system);
	if (copies_take_lock(&system))
		return &usercopy;
	return ring_lock_sleeps(&system) ? &ring_lock : NULL;
}
