/*
 * Has other threads read containers' names, since their files may be on a mount that never answers.
 * The caller waits briefly for a first answer, so that even the first sample has its names, but
 * never for more than a tenth of its time. Late names serve the samples that follow.
 */
#pragma once

#include "base/util.h"

struct container_readers;
struct container_lookup;

/* `patience_ns` is the longest that callers wait in a row. */
struct container_readers *container_readers__new(uint64_t patience_ns);
void container_readers__free(struct container_readers *readers);

/* NULL if the cgroup's path shows no container or pod to look for. */
struct container_lookup *container_lookup__start(struct container_readers *readers,
						 const char *cgroup);
void container_lookup__free(struct container_lookup *lookup);
/* Packed, as far as they are known by now. Valid until the next call. */
const char *container_lookup__names(struct container_lookup *lookup);
