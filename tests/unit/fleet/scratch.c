#include "fleet/scratch.h"

#include <ftw.h>

int scratch_create(void **state)
{
	*state = xstrdup("/tmp/truestack-test.XXXXXX");
	return !mkdtemp(*state);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

int scratch_remove(void **state)
{
	AUTO(free) char *path = *state;

	return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
