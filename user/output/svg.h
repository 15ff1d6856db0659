/* A flame graph as one picture. Opened in a browser, it also zooms and searches. */
#pragma once

#include "output/exporter.h"

exporter_new_fn svg_exporter__new;
