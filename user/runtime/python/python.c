#include "runtime/python/python.h"

const struct runtime python_runtime = {
	.unwind = &python_unwind_helper,
};
