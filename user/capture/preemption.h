/* Whether the kernel may preempt a BPF program. */
#pragma once

#include <stdbool.h>

/* True where that cannot be told. */
bool preemption__is_on(void);
/* `version` is uname's. `mode` is the kernel's preempt_dynamic_mode, or -1 if it is hidden. */
bool preemption__follows_from(const char *version, int mode, const char *command_line);
