/* OTLP's attribute values, and the resource: whose profiles these are. */
#pragma once

#include "base/bytes.h"
#include "base/pairs.h"
#include "profile/origins.h"

#define SERVICE_NAME_KEY "service.name"

/* Each appends an AnyValue as a field. */
void otlp_value__text(struct bytes *out, uint32_t field, const char *text);
void otlp_value__number(struct bytes *out, uint32_t field, int64_t number);
void otlp_value__list_of_one(struct bytes *out, uint32_t field, const char *text);

/* Sets those of OTEL_RESOURCE_ATTRIBUTES and OTEL_SERVICE_NAME. Failures are reported. */
int otlp_resource__read_environment(struct pairs *attributes);
/* Appends a Resource as a field. The user's `attributes` replace ours; an empty one removes it. */
void otlp_resource__put(struct bytes *out, uint32_t field, const struct source_info *info,
			const struct origin *origin, const struct pairs *attributes);
