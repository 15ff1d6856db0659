#include "capture/headcount.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

#include "base/crew.h"
#include "base/log.h"
#include "base/text.h"

#define CPUS_FOR_WORKER 8
/* Of the thread's time. Half, so that a rising load finds the next worker there. */
#define BUSY_PERCENT 50
#define CALM_PERCENT 20

struct headcount headcount__new(void)
{
	uint64_t fixed, cpus = get_nprocs();

	if (!parse_u64(getenv("TRUESTACK_WORKERS") ?: "", &fixed) && fixed &&
	    fixed <= CREW_MAX_MEMBERS)
		return (struct headcount){ fixed, fixed, fixed };
	return (struct headcount){
		1, 1, min_u64(min_u64(2 + cpus / CPUS_FOR_WORKER, cpus), CREW_MAX_MEMBERS)
	};
}

void headcount__tend(struct headcount *headcount, uint64_t now_ns)
{
	uint64_t cpu_ns = thread_cpu_ns();
	uint64_t percent =
		100 * (cpu_ns - headcount->cpu_ns) / ((now_ns - headcount->counted_ns) ?: 1);
	size_t before = headcount->workers;

	headcount->workers += percent > BUSY_PERCENT && before < headcount->most;
	headcount->workers -= percent < CALM_PERCENT && before > headcount->least;
	headcount->cpu_ns = cpu_ns;
	headcount->counted_ns = now_ns;
	if (headcount->workers != before)
		log_debug("%zu workers", headcount->workers);
}
