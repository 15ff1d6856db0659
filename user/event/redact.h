/* Command lines hold passwords and tokens, so what people share is made from a source without. */
#pragma once

#include "event/source.h"

/*
 * The same source without its CMDLINE events, and with only the program's name where its target is
 * a command. Takes `inner` over.
 */
struct source *redact_arguments(struct source *inner);
