/* OpenTelemetry's ExportProfilesServiceRequest. The signal is alpha, and its numbers may change. */
#pragma once

#include "base/bytes.h"
#include "base/pairs.h"
#include "output/exporter.h"
#include "output/otlp_samples.h"
#include "output/sample_types.h"

/* The release of opentelemetry-proto whose `profiles.v1development` this writes. */
#define OTLP_VERSION "1.11"

/*
 * Appends to `out` a request with the rows from `first` on, until a limit is reached. Returns the
 * index after its last. `attributes` are the user's, for every resource.
 */
size_t otlp__request(const struct otlp_samples *samples, const struct pairs *attributes,
		     size_t first, struct part_limits limits, struct bytes *out);

exporter_new_fn otlp_exporter__new;
