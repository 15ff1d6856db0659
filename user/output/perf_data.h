/* A perf.data whose call chains are our stacks, written as samples arrive. */
#pragma once

#include "output/exporter.h"

exporter_new_fn perf_data_exporter__new;
/* The same without the chains, which perf2bolt cannot read, and without waits and allocations. */
exporter_new_fn flat_perf_data_exporter__new;
