/* What this machine and this process offer, found by probing and never by version. */
#pragma once

#include "capture/options.h"

struct capability {
	int number;
	const char *name;
	const char *without; /* what is lost; NULL if recording is impossible */
};

/* Ends with an entry that has no name. */
const struct capability *support__capabilities(void);
bool support__has_capability(int number);
bool support__has_btf(void);
/* The BPF features that came last, in 5.8 and 5.10. Needs the capabilities. */
bool support__has_recent_bpf(void);
/* By which a probe's program knows what it is attached to (5.15, 7adfc6c9b315). */
bool support__has_cookies(void);
bool support__has_ia32(void);
bool support__has_modules(void);
/* Whether lockdown forbids BPF programs to read the kernel's memory. */
bool support__is_locked_down(void);

/* Reports what makes recording impossible, and warns of what makes it poorer. */
int support__check(void);
/* Reports why the programs did not load, and returns `err`. */
int support__explain_failure(int err, enum mapping_source mappings);
