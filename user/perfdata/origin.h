/* Without a build-id, the evidence on whether what is on this machine is what was recorded. */
#pragma once

#include "perfdata/header.h"

/* What a mapping's record says of its file. Each is 0 if unknown. */
struct file_clues {
	uint64_t inode, generation;
};

/* False if the header names another machine, kernel or architecture, or predates this boot. */
bool origin__may_be_this_boot(const struct perf_header *header);
/* Whether the ELF file can run on the recorded architecture. */
bool origin__runs(const struct perf_header *header, int fd);
/* False if anything says that the file at a recorded path is not the one that was mapped. */
bool origin__may_be_mapped_file(const struct perf_header *header, struct file_clues clues, int fd);
/* Whether the unwinder knows the recorded registers. */
bool origin__is_x86(const struct perf_header *header);
