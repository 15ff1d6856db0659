/* Adds a section to a sample. `settings` and OPAQUE must be known. */
#pragma once

#include "wire.h"

/* Room for the contents, or NULL. Sections come after the last copy of a stack. */
static __always_inline void *add_section(struct wire_sample *sample, __u32 type, __u32 size)
{
	__u64 at = wire_sample__data_size(sample), whole = sizeof(struct section_header) + size;

	OPAQUE(at);
	if (at > KERNEL_BYTES + settings.stack_limit + SECTIONS_MAX_SIZE ||
	    sample->sections_size + whole > SECTIONS_MAX_SIZE)
		return NULL;
	struct section_header *header = (void *)(sample->data + at);

	*header = (struct section_header){ type, size };
	sample->sections_size += whole;
	return header + 1;
}
