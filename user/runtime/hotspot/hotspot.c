#include "runtime/hotspot/hotspot.h"

const struct runtime hotspot_runtime = {
	.unwind = &hotspot_unwind_helper,
};
