/* Go, whose table of functions describes its frames. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime go_runtime;
extern const struct unwind_helper go_unwind_helper;
