/* Takes nine tenths of its page faults in quick_faults, and most of its time in slow_faults. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define PAGE 4096L

static inline __attribute__((always_inline)) void fault(long pages, long pause)
{
	volatile char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	for (long page = 0; page < pages; page++) {
		memory[page * PAGE] = 1;
		for (long i = 0; i < pause; i++)
			__asm__ volatile("");
	}
}

static __attribute__((noinline)) void quick_faults(void)
{
	fault(90000, 0);
}

static __attribute__((noinline)) void slow_faults(void)
{
	fault(10000, 300000);
}

int main(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	slow_faults();
	quick_faults();
	return 0;
}
