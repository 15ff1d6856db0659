/* Follows a stream of events, so that a new recording can begin with what is alive. */
#pragma once

#include "model/model.h"

struct census;

struct census *census__new(void);
void census__free(struct census *census);
DEFINE_AUTO(census__free, struct census)

void census__apply(struct census *census, const struct event *event);
const struct model *census__model(const struct census *census);

/*
 * Describes every living process in synthesized events, in the order of a process that is found
 * running. Folding them gives the same model. Returns the sink's first failure.
 */
int census__restate(const struct census *census, uint64_t time_ns, struct sink *sink);
