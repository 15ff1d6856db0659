/* LuaJIT. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime luajit_runtime;
extern const struct unwind_helper luajit_unwind_helper;
