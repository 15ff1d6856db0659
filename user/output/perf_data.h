/* A perf.data whose call chains are our stacks, written as samples arrive. */
#pragma once

#include "output/exporter.h"

exporter_new_fn perf_data_exporter__new;
