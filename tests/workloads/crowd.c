/* crowd threads|mappings|processes|binaries COUNT: very many of one thing. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "workload.h"

static void last_hot(void)
{
	spin(SPIN_MS);
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *wait_then_spin(void *unused)
{
	wait_for_test();
	last_hot();
	return unused;
}

static void threads(long count)
{
	pthread_attr_t small;
	pthread_t thread;

	CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 65536));
	for (long i = 1; i < count; i++)
		CHECK(!pthread_create(&thread, &small, idle, NULL));
	CHECK(!pthread_create(&thread, &small, wait_then_spin, NULL) &&
	      !pthread_join(thread, NULL));
}

/* Each maps the page that holds last_hot, so no two merge. A child then runs in the last one. */
static void mappings(long count)
{
	extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier) */
	long offset = (const char *)last_hot - __executable_start;
	int fd = open("/proc/self/exe", O_RDONLY), status;
	char *page = NULL;

	for (long i = 0; i < count; i++) {
		page = mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			    offset - offset % PAGE_BYTES);
		CHECK(page != MAP_FAILED);
	}
	CHECK(page);
	wait_for_test();
	if (fork() == 0)
		((void (*)(void))(page + offset % PAGE_BYTES))();
	else
		CHECK(wait(&status) > 0 && status == 0);
}

/* With `copy`, each child runs a file of its own, which is deleted after it. */
static void processes(long count, bool copy)
{
	int self = open("/proc/self/exe", O_RDONLY), status;
	struct stat file;

	CHECK(fstat(self, &file) == 0);
	for (long i = 0; i < count; i++) {
		int fd = copy ? open("copy", O_WRONLY | O_CREAT | O_EXCL, 0700) : -1;

		if (copy)
			CHECK(sendfile(fd, self, &(off_t){ 0 }, file.st_size) > 0 && !close(fd));
		if (fork() == 0)
			_exit(copy ? execl("./copy", "copy", NULL) : 0);
		CHECK(wait(&status) > 0 && status == 0 && (!copy || !unlink("copy")));
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 0;
	if (!strcmp(argv[1], "threads"))
		threads(number(argv[2]));
	else if (!strcmp(argv[1], "mappings"))
		mappings(number(argv[2]));
	else
		processes(number(argv[2]), !strcmp(argv[1], "binaries"));
	return 0;
}
