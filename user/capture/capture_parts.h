/* What a capture is made of. capture.c puts it together, and delivery.c runs it. */
#pragma once

#include <sys/utsname.h>

#include "capture/capture.h"
#include "capture/drain.h"
#include "capture/headcount.h"
#include "capture/heap.h"
#include "capture/long_waits.h"
#include "capture/samples.h"
#include "capture/sampling.h"
#include "capture/scope.h"
#include "capture/text_watch.h"
#include "capture/waits.h"

struct capture {
	const struct capture_options *options;
	struct source_info info;
	struct utsname system;
	struct tracker_hooks hooks;
	struct cgroups *cgroups;
	struct scope *scope;
	struct producer *producer;
	struct sampling sampling;
	struct probes *probes;
	struct heap *heap;
	uint64_t seam_ns, seam_step_ns;
	struct pool *file_pool, *snapshot_pool;
	struct files *files;
	struct drain *drain;
	struct tracker *tracker;
	struct kernel_hooks kernel_hooks;
	struct text_watch *text_watch;
	struct kernel_symbolizer *kernel;
	struct samples *samples;
	struct headcount headcount;
	struct waits *waits;
	struct long_waits long_waits;
	struct producer_totals told; /* what the sink has heard of */
	uint64_t delivered_ns, tended_ns, repaired_ns;
	bool needs_repair, stopped;
};

/* Its hooks. */
void capture__read_again(struct tracker_hooks *hooks, int32_t pid);
void capture__refresh_kernel_text(struct kernel_hooks *hooks);
