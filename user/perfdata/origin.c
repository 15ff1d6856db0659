#include "perfdata/origin.h"

#include <elf.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static bool differs(const char *recorded, const char *ours)
{
	return recorded && strcmp(recorded, ours);
}

static bool may_be_this_system(const struct perf_header *header)
{
	struct utsname ours;

	return !uname(&ours) && !differs(header->hostname, ours.nodename) &&
	       !differs(header->release, ours.release) && !differs(header->arch, ours.machine);
}

static uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

bool origin__may_be_this_boot(const struct perf_header *header)
{
	uint64_t recorded_ns = header->realtime_ns ?: header->written_ns;
	struct timespec uptime = { 0 };

	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return may_be_this_system(header) &&
	       (!recorded_ns || recorded_ns + timespec_ns(uptime) >= realtime_ns());
}

static bool arch_runs(const char *arch, uint16_t machine)
{
	static const struct {
		const char *prefix;
		uint16_t machines[2];
	} known[] = {
		{ "x86_64", { EM_X86_64, EM_386 } }, { "aarch64", { EM_AARCH64, EM_ARM } },
		{ "arm64", { EM_AARCH64, EM_ARM } }, { "arm", { EM_ARM, EM_ARM } },
		{ "i", { EM_386, EM_386 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strncmp(arch, known[i].prefix, strlen(known[i].prefix)))
			return machine == known[i].machines[0] || machine == known[i].machines[1];
	}
	return machine != EM_X86_64 && machine != EM_386;
}

bool origin__runs(const struct perf_header *header, int fd)
{
	uint16_t machine;

	return pread(fd, &machine, 2, offsetof(Elf64_Ehdr, e_machine)) == 2 &&
	       (!header->arch || arch_runs(header->arch, machine));
}

bool origin__may_be_mapped_file(const struct perf_header *header, struct file_clues clues, int fd)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) ||
	    (header->written_ns && timespec_ns(status.st_mtim) > header->written_ns))
		return false;
	if (!clues.inode)
		return may_be_this_system(header);
	/* A rebuilt file often gets its forerunner's inode number. `perf inject` always writes 1.
	 */
	if (clues.generation > 1 && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != (uint32_t)clues.generation)
		return false;
	/* overlayfs may put the number of a layer in the high bits. */
	return (uint32_t)status.st_ino == (uint32_t)clues.inode;
}

bool origin__is_x86(const struct perf_header *header)
{
	return !header->arch || arch_runs(header->arch, EM_386);
}
