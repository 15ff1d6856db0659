/* What every workload needs: a way to burn CPU time, to wait for the test, and to give up. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PAGE_BYTES 4096L
#define SPIN_MS 150
#define LONGEST_ROUND_MS 10

#define CHECK(condition)                                                     \
	do {                                                                 \
		if (!(condition))                                            \
			err(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

typedef void hot_fn(long ms);

ALWAYS_INLINE long thread_cpu_ms(void)
{
	struct timespec now = { 0 };
	long nr = SYS_clock_gettime;

#ifdef __x86_64__
	__asm__ volatile("syscall"
			 : "+a"(nr)
			 : "D"(CLOCK_THREAD_CPUTIME_ID), "S"(&now)
			 : "rcx", "r11", "memory");
#else
	__asm__ volatile("int $0x80"
			 : "+a"(nr)
			 : "b"(CLOCK_THREAD_CPUTIME_ID), "c"(&now)
			 : "memory");
#endif
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* An emulated guest books a pause of its host as CPU time, in which no sample can be taken. */
ALWAYS_INLINE long round_ms(long *since_ms)
{
	long passed = thread_cpu_ms() - *since_ms;

	*since_ms += passed;
	return passed < LONGEST_ROUND_MS ? passed : LONGEST_ROUND_MS;
}

/* Repeats a statement for an amount of CPU time, so that a busy machine yields as many samples. */
#define FOR_CPU_MS(ms) \
	for (long left_ms = (ms), at_ms = thread_cpu_ms(); left_ms > 0; left_ms -= round_ms(&at_ms))

/*
 * It calls nothing and refers to no data. So the function that contains it is the leaf of every
 * sample, and still runs when its bytes are copied or moved elsewhere.
 */
ALWAYS_INLINE void spin(long ms)
{
	FOR_CPU_MS(ms) {
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
	}
}

/* Says "ready", then waits for a byte or the end of standard input. */
ALWAYS_INLINE void wait_for_test(void)
{
	char byte;

	CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
	CHECK(read(STDIN_FILENO, &byte, 1) >= 0);
}

ALWAYS_INLINE void name_thread(const char *name)
{
	CHECK(prctl(PR_SET_NAME, name) == 0);
}

ALWAYS_INLINE long number(const char *text)
{
	return strtol(text, NULL, 10);
}
