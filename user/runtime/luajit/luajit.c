#include "runtime/luajit/luajit.h"

const struct runtime luajit_runtime = {
	.unwind = &luajit_unwind_helper,
};
