/* Finds the symbols of a recorded kernel and its modules, and how far they have moved since. */
#pragma once

#include "perfdata/kallsyms_text.h"
#include "perfdata/origin.h"
#include "store/finder.h"

/* The kernel's own code, or a module's, as it was recorded. */
struct kernel_part {
	char *name; /* `[kernel.kallsyms]`, `[scsi_mod]` */
	char *path;
	struct build_id build_id;
	uint64_t start, end;

	/* The outcome of the search. */
	bool searched;
	struct kallsyms *table; /* or NULL, and `why` */
	uint64_t shift; /* a recorded address less the table's */
	enum miss why;
};

/* The caller sets the fields down to the blank line, and zeroes the rest. */
struct kernel_names {
	const struct perf_header *header;
	struct finder *finder;
	bool guest;
	char *reference; /* the symbol whose address was recorded, or NULL */
	uint64_t reference_address;

	struct kallsyms_text kallsyms; /* if the kernel's names came from one */
	size_t module_searches;
	bool is_running; /* the same build is running here */
};

/* Warns if it fails. */
void kernel_names__find_kernel(struct kernel_names *names, struct kernel_part *kernel);
/* The kernel must have been searched for. */
void kernel_names__find_module(struct kernel_names *names, const struct kernel_part *kernel,
			       struct kernel_part *module);
void kernel_names__release(struct kernel_names *names);
