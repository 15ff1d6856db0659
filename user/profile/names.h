/* How frames are shown. Each symbol is demangled once, and only if it is asked for. */
#pragma once

#include "event/catalog.h"

struct names;

/* `catalog` may grow, but must not be reset. */
struct names *names__new(const struct catalog *catalog);
void names__free(struct names *names);
DEFINE_AUTO(names__free, struct names)

/*
 * The function's name, `[module+0xOFFSET]` or `[unknown]`, as a small id that frames with equal
 * text share.
 */
uint32_t names__of_frame(struct names *names, uint32_t id);
/*
 * Once the catalog is complete: from here on, functions of one name are told apart. See
 * same_names.h.
 */
void names__tell_apart(struct names *names);
/* What names__of_frame gives before that. */
uint32_t names__plain(struct names *names, uint32_t id);
/* The same for `file.c:12`, without the file's folder; `??:0` if it is not known. */
uint32_t names__of_location(struct names *names, uint32_t id);
/* Lives as long as `names`. It is not yet safe to show. */
const char *names__text(const struct names *names, uint32_t id);

/* The frame in which a sample was taken. */
static inline uint32_t leaf_frame(const struct catalog *catalog, uint32_t user_stack,
				  uint32_t kernel_stack)
{
	uint32_t stack = kernel_stack ?: user_stack;

	return stack ? catalog__stack(catalog, stack).frame : 0;
}

/* The innermost frame of a stack that is no inlined call: that of the function that really ran. */
uint32_t real_frame(const struct catalog *catalog, uint32_t stack);
