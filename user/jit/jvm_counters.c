/*
 * A JVM cannot free code or a method that is running. It must first look at the stacks again, and
 * it counts each such look:
 *
 * - From Java 20 on, both are freed only after a marking of the heap that began later.
 * - Before that, code is freed by the sweeper, which counts its passes and its steps in each.
 *   Methods are freed with their classes, which it counts for jstat unless -XX:-UsePerfData is
 *   given.
 * - An agent may also redefine a class, which newer JVMs count. Java 8 and 11 only note the first
 *   time. From then on their loaded classes count: only a new class takes a method's place.
 */
#include "base/hash.h"
#include "jit/jvm_parts.h"

#define FIRST_ENTRY_AT 24
#define ENTRY_COUNT_AT 28
#define NAME_AT 4
#define DATA_AT 16
#define MAX_ENTRIES 1024
/* The count starts at 2, and rises as a marking begins and as it ends. */
#define IN_FIRST_MARKING 3

void jvm__find_counters(struct jvm *jvm)
{
	static const char *const wanted[] = { "java.cls.unloadedClasses",
					      "java.cls.sharedUnloadedClasses",
					      "java.cls.loadedClasses" };
	uint64_t start = read_field(jvm, 0, JVM_COUNTERS);
	uint64_t entry = start + jvm_read_number(jvm->fd, start + FIRST_ENTRY_AT, 4);
	uint64_t count = start ? jvm_read_number(jvm->fd, start + ENTRY_COUNT_AT, 4) : 0;

	for (uint64_t i = 0; i < min_u64(count, MAX_ENTRIES); i++) {
		char name[48];

		jvm_read_text(jvm->fd, entry + jvm_read_number(jvm->fd, entry + NAME_AT, 4), name,
			      sizeof(name));
		for (size_t which = 0; which < ARRAY_SIZE(wanted); which++)
			if (!strcmp(name, wanted[which]))
				jvm->counters[JVM_UNLOADED + which] =
					entry + jvm_read_number(jvm->fd, entry + DATA_AT, 4);
		entry += jvm_read_number(jvm->fd, entry, 4);
	}
	/* A stripped JVM does not tell, so it may have redefined a class. */
	if (!jvm->counters[JVM_REDEFINITIONS] && !jvm->counters[JVM_HAS_REDEFINED])
		jvm->counters[JVM_REDEFINITIONS] = jvm->counters[JVM_LOADED];
}

const uint64_t *jvm__counters(const struct jvm *jvm)
{
	return jvm->counters;
}

static uint32_t class_changes(const uint32_t *counts)
{
	return counts[JVM_REDEFINITIONS] + counts[JVM_UNLOADED] + counts[JVM_SHARED_UNLOADED] +
	       ((uint8_t)counts[JVM_HAS_REDEFINED] ? counts[JVM_LOADED] : 0);
}

uint64_t jvm_generation__id(const uint32_t *counts)
{
	uint64_t code = hash_u64((uint64_t)counts[JVM_SWEEPS] << 32 | counts[JVM_SWEPT]) +
			counts[JVM_MARKINGS];

	return code << 32 | (class_changes(counts) << 1 | 1);
}

bool jvm__read_generation(const struct jvm *jvm, struct jvm_generation *generation)
{
	const uint64_t *at = jvm->counters;
	uint32_t counts[JVM_COUNTER_COUNT] = { 0 };

	for (size_t i = 0; i < JVM_COUNTER_COUNT; i++)
		if (at[i])
			counts[i] = jvm_read_number(jvm->fd, at[i], sizeof(*counts));
	if (!read_field(jvm, 0, JVM_HEAPS) && !read_field(jvm, 0, JVM_ONLY_HEAP))
		return false;
	bool counts_classes = at[JVM_UNLOADED] && at[JVM_SHARED_UNLOADED];
	bool counts_all = at[JVM_MARKINGS] || (counts_classes && at[JVM_SWEEPS] && at[JVM_SWEPT]);
	uint64_t code_bits = counts_all ? UINT64_MAX : 0;

	*generation = (struct jvm_generation){
		.id = jvm_generation__id(counts),
		.is_first = counts[JVM_MARKINGS] <= IN_FIRST_MARKING && counts[JVM_SWEEPS] <= 1 &&
			    !counts[JVM_SWEPT] && !class_changes(counts),
		.method_bits = counts_classes ? UINT32_MAX : code_bits,
		.code_bits = code_bits,
	};
	return true;
}
