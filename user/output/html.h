/* The whole recording as one page: a timeline, a flame graph, functions and source lines. */
#pragma once

#include "output/exporter.h"

exporter_new_fn html_exporter__new;
