/* speedscope's file format: a sampled profile for each thread and counter, in order of time. */
#pragma once

#include "output/exporter.h"

exporter_new_fn speedscope_exporter__new;
