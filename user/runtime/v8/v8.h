/* V8, the JavaScript engine of Node and Chromium. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime v8_runtime;
extern const struct unwind_helper v8_unwind_helper;
