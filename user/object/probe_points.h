/* The places in a 64-bit ELF file where a probe can go: functions, and USDT markers. */
#pragma once

#include "object/elf_file.h"

struct probe_point {
	const char *provider; /* NULL for a function */
	const char *name;
	uint64_t vaddr, file_off;
	uint64_t semaphore_off; /* of a marker's count of probes, or 0 */
};

/* A name may come more than once. The file must be open. */
void probe_points__list(struct elf_file *elf,
			void (*visit)(void *context, const struct probe_point *point),
			void *context);
