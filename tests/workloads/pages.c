/* Three functions on consecutive pages, for cutting one mapping into pieces. */
#include "workload.h"

#define ON_ITS_OWN_PAGE __attribute__((aligned(PAGE_BYTES)))

hot_fn left_hot, middle_hot, right_hot;

ON_ITS_OWN_PAGE void left_hot(long ms)
{
	spin(ms);
}

ON_ITS_OWN_PAGE void middle_hot(long ms)
{
	spin(ms);
}

ON_ITS_OWN_PAGE void right_hot(long ms)
{
	spin(ms);
}
