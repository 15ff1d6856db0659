#include "runtime/beam/beam.h"

const struct runtime beam_runtime = {
	.unwind = &beam_unwind_helper,
};
