#include "runtime/v8/v8.h"

const struct runtime v8_runtime = {
	.unwind = &v8_unwind_helper,
};
