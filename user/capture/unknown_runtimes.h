/* The interpreters that are running now, and whose version or build truestack does not know. */
#pragma once

#include "runtime/runtime.h"

typedef void unknown_runtime_fn(void *context, const struct runtime *runtime, const char *path);

/* Gives up after a few seconds: a file may never answer. */
void unknown_runtimes__list(unknown_runtime_fn *tell, void *context);
