/* chain MS: spends MS in main;outer;middle;inner_hot and half as long in main;outer;side_hot. */
#include "workload.h"

static void inner_hot(long ms)
{
	spin(ms);
}

static void side_hot(long ms)
{
	spin(ms);
}

static void middle(long ms)
{
	inner_hot(ms);
}

static void outer(long ms)
{
	middle(ms);
	side_hot(ms / 2);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	outer(number(argv[1]));
	return 0;
}
