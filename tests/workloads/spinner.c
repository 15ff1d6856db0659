/* spinner [-w] MS [PROGRAM ARGUMENT...]: waits for the test (-w), spins, then execs PROGRAM. */
#include <string.h>

#include "hot.h"
#include "workload.h"

int main(int argc, char **argv)
{
	CHECK(argc >= 2);
	if (strcmp(argv[1], "-w") == 0) {
		wait_for_test();
		argv++;
	}
	HOT(number(argv[1]));
	if (argv[2])
		CHECK(execv(argv[2], argv + 2) == 0);
	return 0;
}
