/* The counters that a JVM keeps for jstat, unless it runs with -XX:-UsePerfData. */
#include "jit/jvm_parts.h"

#define FIRST_ENTRY_AT 24
#define ENTRY_COUNT_AT 28
#define NAME_AT 4
#define DATA_AT 16
#define MAX_ENTRIES 1024

void jvm__find_counters(struct jvm *jvm)
{
	static const char *const wanted[] = { "java.cls.unloadedClasses",
					      "java.cls.sharedUnloadedClasses" };
	uint64_t start = read_field(jvm, 0, JVM_COUNTERS);
	uint64_t entry = start + jvm_read_number(jvm->fd, start + FIRST_ENTRY_AT, 4);
	uint64_t count = start ? jvm_read_number(jvm->fd, start + ENTRY_COUNT_AT, 4) : 0;

	for (uint64_t i = 0; i < min_u64(count, MAX_ENTRIES); i++) {
		char name[48];

		jvm_read_text(jvm->fd, entry + jvm_read_number(jvm->fd, entry + NAME_AT, 4), name,
			      sizeof(name));
		for (size_t which = 0; which < ARRAY_SIZE(wanted); which++)
			if (!strcmp(name, wanted[which]))
				jvm->unload_counters[which] =
					entry + jvm_read_number(jvm->fd, entry + DATA_AT, 4);
		entry += jvm_read_number(jvm->fd, entry, 4);
	}
}

bool jvm__count_unloaded(const struct jvm *jvm, uint64_t *count)
{
	if (!jvm->unload_counters[0] || !jvm->unload_counters[1])
		return false;
	*count = jvm_read_number(jvm->fd, jvm->unload_counters[0], 8) +
		 jvm_read_number(jvm->fd, jvm->unload_counters[1], 8);
	return true;
}
