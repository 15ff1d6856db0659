/*
 * Ground truth for the unwinder. Runs a program one instruction at a time from its very first,
 * threads and vfork children too, notes every call and signal on a shadow stack, and compares that
 * with what the unwinder finds at each step.
 */
#pragma once

#include "base/util.h"

struct step_totals {
	size_t steps;
	size_t truncated; /* not whole, but right as far as it went */
	size_t wrong; /* has a frame that the shadow stack lacks, or is whole and lacks one */
	size_t deepest, signals, tasks;
	size_t in_vdso, named_in_vdso;
};

/*
 * Steps inside the functions named in `excused`, which ends with NULL, are not judged.
 * False if ptrace is forbidden.
 */
bool step_through(char *const *argv, const char *const *excused, struct step_totals *totals);
