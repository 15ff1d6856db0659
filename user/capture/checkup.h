/* What `doctor` finds out. */
#pragma once

#include "base/util.h"

enum verdict {
	FINDING_GOOD,
	FINDING_LIMITS,
	FINDING_BLOCKS
};

struct finding {
	enum verdict verdict;
	const char *subject;
	const char *state;
	const char *remedy; /* NULL if all is well */
};

/* Tells each finding as it is made. False if one of them makes recording impossible. */
bool checkup(bool try_fentry, void (*tell)(const struct finding *finding));
