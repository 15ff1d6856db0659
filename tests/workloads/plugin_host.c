/* plugin-host LIBRARY FUNCTION: loads the library, waits for the test, and spins in the function.
 */
#include <dlfcn.h>

#include "workload.h"

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	void *library = dlopen(argv[1], RTLD_NOW);

	CHECK(library);
	hot_fn *hot = dlsym(library, argv[2]);

	CHECK(hot);
	wait_for_test();
	hot(SPIN_MS);
	return 0;
}
