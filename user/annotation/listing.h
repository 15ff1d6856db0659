/* The second step of an annotation: its instructions, and the text of its lines. */
#pragma once

#include "annotation/file_cache.h"

struct listing_options {
	enum x86_syntax syntax;
	bool no_inline; /* give each instruction the function's own line */
	bool no_source; /* read no source file */
	bool no_newer_source; /* quote no file that was changed after `recorded_ns` */
	uint64_t recorded_ns; /* when the recording began, since 1970; or 0 */
};

/* It cannot fail: what is missing is explained in the annotation's notes. */
void annotation__list(struct annotation *annotation, struct file_cache *cache,
		      const struct listing_options *options);
