/* thread-exec N PROGRAM MS: a thread other than the leader execs N times, PROGRAM the last time. */
#include <pthread.h>

#include "workload.h"

static void *exec_next(void *arguments)
{
	char **argv = arguments;
	long left = number(argv[1]) - 1;
	char count[24];

	CHECK(snprintf(count, sizeof(count), "%ld", left) > 0);
	argv[1] = count;
	if (left == 0)
		argv += 2;
	execv(argv[0], argv);
	err(1, "%s", argv[0]);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(argc == 4);
	CHECK(pthread_create(&thread, NULL, exec_next, argv) == 0);
	return pthread_join(thread, NULL);
}
