/* Has BPF read a JVM's counters in each sample. jit/jvm_code.h tells what they prove. */
#include "runtime/hotspot/hotspot.h"

_Static_assert(JVM_WATCH_WORDS == JVM_COUNTER_COUNT, "a word for each counter");

void hotspot__watch(struct jit *jit, const struct jit_sample *sample,
		    struct interpreter_tables *tables)
{
	struct jvm_watch *watch = &tables->jvms[sample->space->id % JVM_WATCH_SLOTS];
	const uint64_t *counters =
		watch->space == sample->space->id ? NULL : jit__jvm_counters(jit, sample);

	if (!counters)
		return;
	__atomic_store_n(&watch->space, 0, __ATOMIC_SEQ_CST);
	memcpy(watch->addresses, counters, sizeof(watch->addresses));
	__atomic_store_n(&watch->space, sample->space->id, __ATOMIC_RELEASE);
}

uint64_t hotspot__generation(struct cursor sections)
{
	struct cursor section = sections__find(sections, SECTION_JVM);
	const struct jvm_section *read = cursor__take(&section, sizeof(*read));

	return read ? jvm_generation__id(read->counts) : 0;
}
