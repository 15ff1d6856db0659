/* What `record` says on standard error before, while and after it records. */
#pragma once

#include "profile/stats.h"

void progress_start(const struct source_info *info, bool until_interrupted);
/* Of the processes that were found below the target's, if any. */
void progress_descendants(size_t count);
void progress_status(const struct stats_counts *counts, uint64_t elapsed_ns, uint64_t bytes);
/* Samples, losses, and what to do about them. */
void progress_summary(const struct stats_counts *counts, uint64_t elapsed_ns, uint64_t bytes,
		      const char *path);
/* The next command to type. */
void progress_next(const char *path, bool is_default_path);
/* `copied` counts the samples of blocked time; the other two, all waits. */
void progress_waits(const struct stats_counts *copied, uint64_t waits, uint64_t waited_ns);
/* These two speak only if it matters. */
void progress_crowding(const struct stats_counts *counts);
void progress_probes(uint64_t runs, uint64_t elapsed_ns);
