/* What a source records, for people. */
#pragma once

#include "event/event.h"

/* Such as `cpu-clock at 999 Hz, off-cpu`. The caller frees it. */
char *spell_events(const struct source_info *info);
