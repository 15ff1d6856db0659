/* HotSpot, the Java virtual machine of OpenJDK. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime hotspot_runtime;
extern const struct unwind_helper hotspot_unwind_helper;

void hotspot__add_frames(struct splice *splice);
