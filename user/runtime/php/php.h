/* PHP, whose opcache has a JIT compiler. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime php_runtime;
extern const struct unwind_helper php_unwind_helper;
