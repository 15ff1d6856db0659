/* The BPF programs that walk interpreters' frames. Each is loaded once it is needed. */
#pragma once

#include "capture/programs.h"

/* Warns if it fails, and the stacks then stay native. `sampler` must be loaded. */
void walkers__load(struct producer_bpf *sampler, enum interpreter_kind kind);
