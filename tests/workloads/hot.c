#include "hot.h"

#include "workload.h"

void HOT(long ms)
{
	spin(ms);
}
