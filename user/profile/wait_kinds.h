/* What a thread waited for, as the kernel's functions in its stack tell. */
#pragma once

#include "event/catalog.h"

#define WAIT_KIND_OTHER 0
#define WAIT_KIND_RUNNING 1 /* the rest of wall time; no stack has it */
#define WAIT_KINDS 16

/* Also for a waker's stack, which tells what a wait for several things was ended by. */
uint32_t wait_kind__of_function(const char *name);
/* Of the kinds of a stack's callers and of its innermost function, the one that tells more. */
uint32_t wait_kind__join(uint32_t outer, uint32_t inner);
/* `waker` is the kind of the stack that ended it. */
uint32_t wait_kind__refine(uint32_t kind, uint32_t waker);
/* `lock`, `disk` and so on. */
const char *wait_kind__name(uint32_t kind);
