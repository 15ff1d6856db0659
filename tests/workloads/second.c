/* Spins, renames itself `third`, and spins again in the same function. */
#include "workload.h"

static void second_hot(void)
{
	spin(SPIN_MS);
}

int main(void)
{
	second_hot();
	name_thread("third");
	second_hot();
	return 0;
}
