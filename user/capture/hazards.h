/* Kernel bugs through which sampling would freeze the machine. Such a kernel is refused. */
#pragma once

#include <stdbool.h>

struct hazard {
	const char *cause; /* a clause */
	const char *remedy; /* a sentence */
};

/* NULL if this kernel has none. Needs the capabilities and BTF. */
const struct hazard *hazards__find(void);

enum usercopy_fix {
	USERCOPY_FIXED,
	USERCOPY_UNFIXED, /* unless its vendor has added the fix */
	USERCOPY_OLDER, /* than the bug, unless its vendor has added that */
};

/* From `uname -r`, `uname -v` and Ubuntu's /proc/version_signature, which may be empty. */
enum usercopy_fix hazards__usercopy_fix(const char *release, const char *version,
					const char *signature);
