/* periodic HZ: works for a tenth of each period, for two seconds, and prints its CPU time in ms. */
#include <time.h>

#include "workload.h"

static long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	long hz = number(argv[1]), period_ns = 1000000000L / hz, due_ns = now_ns(CLOCK_MONOTONIC);

	for (long i = 0; i < 2 * hz; i++) {
		due_ns += period_ns;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due_ns / 1000000000, due_ns % 1000000000 },
				NULL);
		for (long end_ns = now_ns(CLOCK_MONOTONIC) + period_ns / 10;
		     now_ns(CLOCK_MONOTONIC) < end_ns;)
			;
	}
	printf("%ld\n", now_ns(CLOCK_PROCESS_CPUTIME_ID) / 1000000);
	return 0;
}
