/*
 * oracle FOLDER SEED ROUNDS: in each round, several threads at once fork, clone, exec, rename, map,
 * unmap, protect and remap at random. Whenever a process is down to one thread it copies its
 * /proc/self/maps to FOLDER/PID-N, and takes the name check-N to mark that point in the stream.
 * Many calls fail, some of them halfway; that is part of the test.
 */
#include <asm/prctl.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <string.h>

#include "workload.h"

/* Far from where the kernel puts things, so that nothing else lands in a hole. */
#define ARENA ((char *)0x20000000)
#define ARENA_PAGES 96
#define MOST_PAGES 12
#define HUGE_BYTES (2L << 20)
#define HUGE_ARENA (ARENA + HUGE_BYTES)
#define FILES 3
#define THREADS 4
#define STEPS 60

static char **arguments;
static char *heap;
static int files[FILES], segment, checks;

static unsigned int pick(unsigned int *seed, unsigned int choices)
{
	return rand_r(seed) % choices;
}

static char *pick_place(unsigned int *seed)
{
	return ARENA + pick(seed, ARENA_PAGES) * PAGE_BYTES;
}

static long pick_size(unsigned int *seed)
{
	return (1 + pick(seed, MOST_PAGES)) * PAGE_BYTES - pick(seed, 2);
}

/* Code on the heap, put there by hand or by a personality under which all data is code. */
static void change_heap(unsigned int *seed, int prot, int fd)
{
	char *at = heap + pick(seed, MOST_PAGES) * PAGE_BYTES;

	if (!pick(seed, 3)) {
		(void)mmap(at, PAGE_BYTES, prot, MAP_PRIVATE | MAP_FIXED, fd, 0);
		return;
	}
	int old = personality(pick(seed, 2) ? READ_IMPLIES_EXEC : PER_LINUX);

	syscall(SYS_brk, at + pick(seed, 2));
	personality(old);
}

/* One page is asked for, and a huge one is given. None is reserved, because none is touched. */
static void change_huge_page(unsigned int *seed, int prot, int fd)
{
	unsigned int choice = pick(seed, 3);

	if (choice == 0)
		(void)mmap(HUGE_ARENA, PAGE_BYTES, prot,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_HUGETLB | MAP_NORESERVE,
			   -1, 0);
	else if (choice == 1)
		(void)mmap(HUGE_ARENA + HUGE_BYTES / 2, PAGE_BYTES, prot, MAP_PRIVATE | MAP_FIXED,
			   fd, 0);
	else
		munmap(HUGE_ARENA, HUGE_BYTES);
}

/* As a program that restores a checkpoint does. 32-bit programs have no such call. */
static void map_vdso_again(void)
{
#ifdef __x86_64__
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096], *rest;

	CHECK(maps);
	while (fgets(line, sizeof(line), maps)) {
		unsigned long start = strtoul(line, &rest, 16);

		if (strstr(line, "[vdso]") || strstr(line, "[vvar"))
			syscall(SYS_munmap, start, strtoul(rest + 1, NULL, 16) - start);
	}
	CHECK(!fclose(maps));
	syscall(SYS_arch_prctl, ARCH_MAP_VDSO_64, ARENA + 4 * HUGE_BYTES);
#endif
}

static void change_mappings(unsigned int *seed)
{
	static const int prots[] = { PROT_READ | PROT_EXEC,
				     PROT_READ | PROT_EXEC,
				     PROT_EXEC,
				     PROT_READ | PROT_WRITE | PROT_EXEC,
				     PROT_READ,
				     PROT_NONE };
	char *at = pick_place(seed), *other = pick_place(seed);
	long size = pick_size(seed), other_size = pick_size(seed);
	long offset = pick(seed, 8) * PAGE_BYTES;
	int prot = prots[pick(seed, 6)], fd = files[pick(seed, FILES)];
	int fixed = pick(seed, 4) ? MAP_FIXED : MAP_FIXED_NOREPLACE;
	unsigned int choice = pick(seed, 24);

	if (choice < 6)
		(void)mmap(at, size, prot, (choice ? MAP_PRIVATE : MAP_SHARED) | fixed, fd, offset);
	else if (choice < 8)
		(void)mmap(at, size, prot, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);
	else if (choice < 10)
		munmap(at, size);
	else if (choice < 13)
		mprotect(at, size, prot);
	else if (choice < 14)
		syscall(SYS_pkey_mprotect, at, size, prot, -1);
	else if (choice < 16)
		mremap(at, size, other_size, MREMAP_MAYMOVE | MREMAP_FIXED, other);
	else if (choice < 17)
		mremap(at, size, other_size, pick(seed, 4) ? 0 : MREMAP_MAYMOVE);
	else if (choice < 18)
		shmat(segment, at, SHM_REMAP | (prot & PROT_EXEC ? SHM_EXEC : 0));
	else if (choice < 19)
		shmdt(at);
	else if (choice < 21)
		change_heap(seed, prot, fd);
	else if (choice < 23)
		change_huge_page(seed, prot, fd);
	else
		madvise(at, size, pick(seed, 2) ? MADV_DONTNEED : MADV_DONTFORK);
}

static void check(void)
{
	char path[4096], text[4096];
	int maps = open("/proc/self/maps", O_RDONLY);

	CHECK(snprintf(path, sizeof(path), "%s/%d-%d", arguments[1], getpid(), checks) > 0);
	int copy = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

	CHECK(maps >= 0 && copy >= 0);
	for (long size; (size = read(maps, text, sizeof(text))) > 0;)
		CHECK(write(copy, text, size) == size);
	close(maps);
	close(copy);
	CHECK(snprintf(text, sizeof(text), "check-%d", checks++) > 0);
	name_thread(text);
}

static void reap(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void be_a_child(unsigned int *seed)
{
	char seed_text[16];

	checks = 0;
	check();
	for (int i = 0; i < 10; i++)
		change_mappings(seed);
	map_vdso_again();
	check();
	CHECK(snprintf(seed_text, sizeof(seed_text), "%d", rand_r(seed)) > 0);
	if (pick(seed, 2))
		CHECK(execl(arguments[0], arguments[0], arguments[1], seed_text, "0", NULL) == 0);
	_exit(0);
}

/* A process of its own, in the parent's memory. */
static int be_a_sharer(void *seed)
{
	name_thread("sharer");
	for (int i = 0; i < 5; i++)
		change_mappings(seed);
	return 0;
}

static void *work(void *first_seed)
{
	unsigned int seed = (uintptr_t)first_seed;
	char stack[16384];

	for (int step = 0; step < STEPS; step++) {
		unsigned int choice = pick(&seed, 150);
		pid_t child;

		if (choice < 2 && (child = fork()) == 0)
			be_a_child(&seed);
		else if (choice < 2)
			reap(child);
		else if (choice < 3)
			reap(clone(be_a_sharer, stack + sizeof(stack),
				   CLONE_VM | CLONE_VFORK | SIGCHLD, &seed));
		else if (choice < 8)
			name_thread(choice % 2 ? "odd" : "even");
		else
			change_mappings(&seed);
	}
	return NULL;
}

static void prepare(void)
{
	/* The heap is ours alone from here on. */
	CHECK(mallopt(M_MMAP_THRESHOLD, 0));
	heap = sbrk(0);
	heap += -(uintptr_t)heap % PAGE_BYTES;
	for (int i = 0; i < FILES; i++) {
		char path[4096];

		CHECK(snprintf(path, sizeof(path), "%s/file%d", arguments[1], i) > 0);
		files[i] = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0700);
		CHECK(files[i] >= 0);
	}
	/* Marked for removal, it lasts as long as something maps it. */
	segment = shmget(IPC_PRIVATE, 4 * PAGE_BYTES, 0700);
	CHECK(segment >= 0 && shmat(segment, NULL, 0) != MAP_FAILED);
	CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc == 4);
	unsigned int seed = number(argv[2]);
	long rounds = number(argv[3]);

	arguments = argv;
	prepare();
	/* Before its exec, a child has used two numbers. */
	checks = 2;
	check();
	for (long round = 0; round < rounds; round++) {
		pthread_t threads[THREADS];

		for (int i = 0; i < THREADS; i++)
			CHECK(!pthread_create(&threads[i], NULL, work,
					      (void *)(long)rand_r(&seed)));
		for (int i = 0; i < THREADS; i++)
			CHECK(!pthread_join(threads[i], NULL));
		check();
	}
	_exit(0);
}
