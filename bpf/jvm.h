/* A JVM's frames are in the stack copy. This adds what proves that their code is still the same. */
#pragma once

#include "interpreter_files.h"
#include "staging.h"

__noinline int add_jvm_counts(void)
{
	const struct interpreter_tables *tables = interpreter_tables();
	struct wire_sample *sample = staged_sample();

	if (!tables || !sample)
		return false;
	const struct jvm_watch *watch = &tables->jvms[sample->header.space % JVM_WATCH_SLOTS];
	struct jvm_section *section = watch->space == sample->header.space
					      ? add_section(sample, SECTION_JVM, sizeof(*section))
					      : NULL;

	if (!section)
		return false;
	*section = (struct jvm_section){ 0 };
#pragma unroll
	for (int i = 0; i < JVM_WATCH_WORDS; i++)
		if (watch->addresses[i])
			bpf_probe_read_user(&section->counts[i], sizeof(section->counts[i]),
					    (void *)watch->addresses[i]);
	return true;
}
