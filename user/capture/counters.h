/* What -e can sample, and how each is opened. */
#pragma once

#include "capture/options.h"
#include "wire.h"

enum wire_counter counter__kind(const char *name);
/* A stopped perf event on one CPU, or a negative errno. No message. */
int counter__open(const char *name, uint32_t frequency_hz, int cpu);
/* Zero if this machine can sample the counter, else a negative errno. No message. */
int counter__probe(const char *name);
