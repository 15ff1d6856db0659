/* The functions that other objects can call in one, by name. */
#pragma once

#include "base/intern.h"
#include "object/image.h"

enum export_kind {
	EXPORT_NONE,
	EXPORT_FUNCTION,
	EXPORT_RESOLVER, /* an IFUNC, which chooses one of the object's functions */
	EXPORT_AMBIGUOUS,
};

struct exported {
	enum export_kind kind;
	uint64_t vaddr;
};

/* Zeroed is empty. */
struct exported_names {
	struct strings names;
	VEC(struct exported) by_name;
};

/* `image` must be the same in each call. */
struct exported exported_names__find(struct exported_names *exports, const struct image *image,
				     const char *name);
void exported_names__clear(struct exported_names *exports);
