/* HotSpot, the Java virtual machine of OpenJDK. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime hotspot_runtime;
extern const struct unwind_helper hotspot_unwind_helper;

void hotspot__add_frames(struct splice *splice);
/* The earlier that this is called for a JVM, the fewer of its samples lack a generation. */
void hotspot__watch(struct jit *jit, const struct jit_sample *sample,
		    struct interpreter_tables *tables);
/* For `struct jit_sample`. */
uint64_t hotspot__generation(struct cursor sections);
