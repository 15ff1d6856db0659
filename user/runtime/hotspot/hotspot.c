#include "runtime/hotspot/hotspot.h"

const struct runtime hotspot_runtime = {
	.unwind = &hotspot_unwind_helper,
	.add_frames = hotspot__add_frames,
	.versions = "HotSpot 8 to 25",
};
