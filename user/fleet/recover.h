/* Puts in order what an agent that was killed left in its folder. */
#pragma once

#include "fleet/spool.h"

/* Finishes every open recording as of its last event. Returns how many there were. */
uint64_t recover_spool(const struct spool *spool);
