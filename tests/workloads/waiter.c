/* Threads that wait in known call chains. */
#include <pthread.h>

#include "scenario.h"
#include "workload.h"

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void nap(long us)
{
	CHECK(nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000 }, NULL) == 0);
}

/* These two have equal frames, so only their return addresses tell their waits apart. */
static void long_nap(long us)
{
	nap(us);
}

static void short_nap(long us)
{
	nap(us);
}

static void work_hot(long ms)
{
	spin(ms);
}

static void seventy_thirty(void)
{
	for (int i = 0; i < 20; i++) {
		long_nap(70000);
		work_hot(30);
	}
}

/* Far more waits than copies. Prints the number of them. */
static void many_waits(void)
{
	long count = 0;

	CHECK(prctl(PR_SET_TIMERSLACK, 1) == 0);
	for (long end = now_us() + 3000000; now_us() < end; count += 2) {
		long_nap(300);
		short_nap(100);
	}
	printf("%ld\n", count);
}

static void *stay_blocked(void *mutex)
{
	name_thread("on-lock");
	pthread_mutex_lock(mutex);
	return NULL;
}

static void blocked(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_t thread;

	CHECK(!pthread_mutex_lock(&mutex) && !pthread_create(&thread, NULL, stay_blocked, &mutex));
	nap(100000);
	wait_for_test();
}

static void ping_pong(void)
{
	int there[2], back[2];
	char byte = 0;

	CHECK(pipe(there) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1)
			CHECK(write(back[1], &byte, 1) == 1);
		_exit(0);
	}
	for (int i = 0; i < 200000; i++)
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static const struct scenario scenarios[] = {
	{ "seventy-thirty", seventy_thirty },
	{ "many-waits", many_waits },
	{ "blocked", blocked },
	{ "ping-pong", ping_pong },
	{ 0 },
};

int main(int argc, char **argv)
{
	return run_scenarios(scenarios, argc, argv);
}
