/* CPython. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime python_runtime;
extern const struct unwind_helper python_unwind_helper;

bool python__describe(const struct image *image, struct interpreter *out);
uint32_t python__line(const struct description *function, uint32_t position);
