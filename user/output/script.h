/* The text of `perf script`, written as samples arrive. */
#pragma once

#include "output/exporter.h"

exporter_new_fn script_exporter__new;
