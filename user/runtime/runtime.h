/* A language's runtime is a folder here and a row in table.c. */
#pragma once

#include "unwind/helper.h"

struct runtime {
	const struct unwind_helper *unwind; /* may be NULL */
};

/* Those of every runtime. */
struct unwind_helpers runtimes__unwind_helpers(void);
