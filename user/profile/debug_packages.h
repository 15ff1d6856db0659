/* Where this machine's distribution keeps the debug files of what it has installed. */
#pragma once

#include "store/build_id.h"

struct packaged_file {
	const char *path;
	struct build_id build_id;
	char *advice; /* a sentence, which the caller frees; NULL if it is no package's */
};

/*
 * Advises on each file that a package has installed at that path, in that very build. One of
 * another machine or of a container may have the same path and come from anywhere.
 */
void debug_packages__advise(struct packaged_file *files, size_t count);
