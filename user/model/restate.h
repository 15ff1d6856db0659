/* Lets a new recording begin with what is alive. */
#pragma once

#include "model/tasks.h"

/*
 * Describes every living process in synthesized events, in the order of a process that is found
 * running. Folding them gives the same model. Returns the sink's first failure.
 */
int tasks__restate(const struct tasks *tasks, uint64_t time_ns, struct sink *sink);
