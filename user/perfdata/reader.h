/* Reads perf's files as events. */
#pragma once

#include "event/source.h"
#include "store/finder.h"

bool perfdata__recognises(const struct opened_file *file);
/* Both arguments must outlive the source. Failures are reported. */
int perfdata__open(const struct opened_file *file, struct finder *finder, struct source **out);
