/* The optional sections of the header, which perf calls features. */
#pragma once

#include "perfdata/header.h"

bool feature__is_used(uint64_t feature);
/* False if the section is malformed; what came before the fault is kept. */
bool feature__parse(struct perf_header *header, enum perf_feature feature, struct cursor section);
