/* CPython. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime python_runtime;
extern const struct unwind_helper python_unwind_helper;
