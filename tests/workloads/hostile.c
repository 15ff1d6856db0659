/* What an unprivileged process can do to its own files and stack. It works in the current folder.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "scenario.h"
#include "workload.h"

#define FILE_BYTES (4 * PAGE_BYTES)

struct mapped_copy {
	int fd;
	hot_fn *hot;
};

/* Maps a_hot from a copy of its library. */
static struct mapped_copy map_copy(const char *name)
{
	void *hot = dlsym(dlopen(workload_path("liba.so"), RTLD_NOW), "a_hot");
	int from = open(workload_path("liba.so"), O_RDONLY),
	    fd = open(name, O_RDWR | O_CREAT, 0700);
	Dl_info info;

	CHECK(hot && dladdr(hot, &info) && sendfile(fd, from, NULL, 1 << 20) > 0);
	char *code = mmap(NULL, FILE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);

	CHECK(code != MAP_FAILED);
	return (struct mapped_copy){ fd,
				     (hot_fn *)(code + ((char *)hot - (char *)info.dli_fbase)) };
}

/* Cuts off the symbols, and leaves the code. */
static void truncated(void)
{
	struct mapped_copy copy = map_copy("truncated.so");

	CHECK(ftruncate(copy.fd, 2 * PAGE_BYTES) == 0);
	copy.hot(SPIN_MS);
}

/* Another build is written over the mapped file, so other code now runs at the same address. */
static void rewritten(void)
{
	struct mapped_copy copy = map_copy("rewritten.so");
	int other = open(workload_path("libb.so"), O_RDONLY);

	usleep(20000); /* more than a tick of the file system's clock */
	CHECK(lseek(copy.fd, 0, SEEK_SET) == 0 && sendfile(copy.fd, other, NULL, 1 << 20) > 0);
	copy.hot(SPIN_MS);
}

static void malformed(void)
{
	struct mapped_copy copy = map_copy("malformed.so");
	char garbage[512];

	memset(garbage, 0xff, sizeof(garbage));
	CHECK(pwrite(copy.fd, garbage, sizeof(garbage), 16) > 0);
	char *code = mmap(NULL, FILE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED, copy.fd, 0);

	((hot_fn *)(code + PAGE_BYTES + (long)copy.hot % PAGE_BYTES))(SPIN_MS);
}

/* Code without unwind rules, whose frame pointer and return address lead back to themselves. */
static void looping_stack(void)
{
	static const unsigned char loop[] = {
		0x55, /* push %rbp */
		0x48, 0x8d, 0x05, 0x0a, 0,    0, 0, /* lea 1f(%rip), %rax */
		0x50, 0x50, /* push %rax, twice */
		0x48, 0x89, 0xe5, /* mov %rsp, %rbp */
		0x48, 0x89, 0x6d, 0x00, 0x90, /* mov %rbp, (%rbp); nop */
		0x48, 0xff, 0xcf, 0x75, 0xfb, /* 1: dec %rdi; jnz 1b */
		0x58, 0x58, 0x5d, 0xc3, /* pop them all; ret */
	};
	char *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(code != MAP_FAILED);
	memcpy(code, loop, sizeof(loop));
	FOR_CPU_MS(SPIN_MS)
		((hot_fn *)code)(1000000);
}

/* Needs root. Every read of its own library blocks until it exits. Samples of it are large. */
static void slow_file(void)
{
	int guard = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY);
	volatile char deep_stack[64 * 1024];

	/* The kernel does not guard a descriptor that was opened earlier. */
	CHECK(guard >= 0 && close(creat("slow.so", 0700)) == 0 &&
	      !fanotify_mark(guard, FAN_MARK_ADD, FAN_ACCESS_PERM, AT_FDCWD, "slow.so"));
	for (size_t i = 0; i < sizeof(deep_stack); i++)
		deep_stack[i] = 0;
	map_copy("slow.so").hot(2000);
}

static const struct scenario scenarios[] = {
	{ "truncated", truncated },	    { "rewritten", rewritten }, { "malformed", malformed },
	{ "looping-stack", looping_stack }, { "slow-file", slow_file }, { 0 },
};

int main(int argc, char **argv)
{
	return run_scenarios(scenarios, argc, argv);
}
