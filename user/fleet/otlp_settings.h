/* OpenTelemetry's standard variables, for `agent --otlp`. What a flag has set stays. */
#pragma once

#include "fleet/pusher.h"

/* In place of a URL: the variables name the server. There is no default one. */
#define OTLP_URL_FROM_ENVIRONMENT "env"

/* Failures are reported. */
int otlp_settings__read(struct uplink_options *uplink, struct push_options *push);
/* Whether they name a server. */
bool otlp_settings__have_endpoint(void);
