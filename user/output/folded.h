/* Folded stacks, as FlameGraph's scripts read them: `comm;root;...;leaf COUNT`. */
#pragma once

#include "output/exporter.h"

exporter_new_fn folded_exporter__new;
