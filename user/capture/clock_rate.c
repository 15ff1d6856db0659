#include "capture/clock_rate.h"

#include "base/hash.h"

#define LEAST_DEVIATION 0.01
/* At that deviation, this many ticks pass through every point of a rhythm of the same rate. */
#define LEAST_TICKS 128

bool clock_rate__vary(struct clock_rate *rate, uint64_t now_ns)
{
	if (rate->period_ns) {
		uint64_t elapsed_ns = now_ns - rate->since_ns, ticks = elapsed_ns / rate->period_ns;

		if (ticks < LEAST_TICKS)
			return false;
		rate->surplus += (double)ticks - (double)elapsed_ns * rate->hz / NS_PER_SEC;
	}
	rate->random = hash_u64(rate->random);
	double deviation = LEAST_DEVIATION * (1 + (double)(uint32_t)rate->random / UINT32_MAX);
	bool faster = rate->period_ns ? rate->surplus < 0 : rate->random >> 63;

	rate->period_ns = NS_PER_SEC / (rate->hz * (faster ? 1 + deviation : 1 - deviation));
	rate->since_ns = now_ns;
	return true;
}
