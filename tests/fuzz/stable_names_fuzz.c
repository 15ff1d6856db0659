#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "profile/stable_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(free) char *name = xstrndup(size ? (const char *)bytes : "", size);
	AUTO(free) char *function = stable_function_name(name);
	AUTO(free) char *object = stable_object_name(name);

	if (strlen(function) > strlen(name) || strlen(object) > strlen(name))
		abort();
	return 0;
}
