/* One recorded kernel, the host's or a guest's: what was loaded where, and the frames in it. */
#pragma once

#include "perfdata/mmap.h"
#include "store/finder.h"

struct recorded_kernel;

/* The pointers must outlive it. `guest_pid` is 0 for the only guest. */
struct recorded_kernel *recorded_kernel__new(struct perf_header *header, struct finder *finder,
					     struct catalog *catalog, bool guest,
					     int32_t guest_pid);
void recorded_kernel__free(struct recorded_kernel *kernel);

void recorded_kernel__take_mmap(struct recorded_kernel *kernel, const struct perf_mmap *mmap);
/* A BPF program or a trampoline comes or goes. False if the record is malformed. */
bool recorded_kernel__take_ksymbol(struct recorded_kernel *kernel,
				   const struct perf_record *record);
/* Looks for the symbols when they are first needed. */
uint32_t recorded_kernel__frame(struct recorded_kernel *kernel, uint64_t address);
/* Changes whenever an address may have come to mean something else. */
uint64_t recorded_kernel__version(const struct recorded_kernel *kernel);
