/* One file with a recording and the files that it needs. */
#pragma once

#include "event/source.h"
#include "store/finder.h"

bool archive__recognises(const struct opened_file *file);
/*
 * Lets `finder` find the archive's files, and returns a descriptor of its recording, at the start,
 * which the caller closes. Failures are reported.
 */
int archive__open(const struct opened_file *file, struct finder *finder);
