/* Tells apart the functions of one object that are shown alike: statics, overloads, generics. */
#pragma once

#include "event/catalog.h"

/* Equal texts must be at equal addresses. The same function may be listed more than once. */
struct named_function {
	const char *object, *name;
	const char *symbol; /* not demangled */
	uint64_t build; /* stands for the object's build-id; not 0 */
	uint64_t start;
	uint32_t id; /* the caller's */
	char *label; /* the name to show instead, which the caller frees; or NULL */
};

/*
 * Fills in all but `name` and `id`. False where one function may have several starts, so that only
 * its name counts: in generated code, stubs, wrappers and inlined calls.
 */
bool same_names__describe(const struct catalog *catalog, const struct frame *frame,
			  struct named_function *function);

/*
 * Reorders the functions, and labels those whose name one build has at two starts: with their
 * parameters if those differ, or else as `name [object+0xSTART]`.
 */
void same_names__label(struct named_function *functions, size_t count);

/* `[object+0xOFFSET]`, which the caller frees. */
char *spell_address(const char *object, uint64_t offset);
