/*
 * heckler ROUNDS: a real-time thread keeps preempting another that is inside the profiler's hooks,
 * and runs into the same hooks. Round N moves its one page of code to the Nth page from PLACE, and
 * ends with a rename to "round-N".
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "workload.h"

#define PLACE ((char *)0x10000000)

static atomic_bool done;

static void map_code(char *page)
{
	CHECK(mmap(page, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		   -1, 0) == page);
}

static void *keep_busy(void *page)
{
	while (!done) {
		map_code(page);
		CHECK(munmap(page, PAGE_BYTES) == 0);
		name_thread("busy");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	cpu_set_t one = { 0 };
	pthread_t other;
	char name[32];

	CHECK(argc == 2);
	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
	CHECK(pthread_create(&other, NULL, keep_busy, PLACE - 16 * PAGE_BYTES) == 0);
	CHECK(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0);
	for (long round = 0; round < atol(argv[1]); round++) {
		usleep(1000);
		CHECK(munmap(PLACE + (round - 1) * PAGE_BYTES, PAGE_BYTES) == 0);
		map_code(PLACE + round * PAGE_BYTES);
		snprintf(name, sizeof(name), "round-%ld", round);
		name_thread(name);
	}
	done = 1;
	return pthread_join(other, NULL);
}
