#include "runtime/go/go.h"

const struct runtime go_runtime = {
	.unwind = &go_unwind_helper,
};
