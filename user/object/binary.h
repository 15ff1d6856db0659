/*
 * A shared handle on the contents of a mapped file. The source of events decides how the file is
 * found; the model only holds the handle, and the image is loaded when a sample first needs it.
 */
#pragma once

#include <stdatomic.h>

#include "event/catalog.h"
#include "object/image.h"

struct binary;
struct debug_symbols;

struct binary_ops {
	/* The image, which lives while the caller holds a reference; or NULL and the reason. */
	struct image *(*load)(struct binary *binary, enum miss *why);
	/* The last reference is gone. May be NULL, if the owner looks at `references` itself. */
	void (*release)(struct binary *binary);
	/* The image if it is loaded already. For any thread; may be NULL. */
	struct image *(*peek)(const struct binary *binary);
};

struct binary {
	const struct binary_ops *ops;
	atomic_uint references;
	uint64_t serial; /* never the same for two binaries of one source */
	uint64_t size;
	uint64_t key; /* by which BPF knows the file, or 0 */
	/* The identity to record if there is no image or no build-id. Set before `load` returns. */
	struct build_id digest;
	struct debug_symbols *debug_symbols; /* may be NULL; set likewise */
};

/* Both accept NULL. */
static inline struct binary *binary__get(struct binary *binary)
{
	if (binary)
		binary->references++;
	return binary;
}

static inline void binary__put(struct binary *binary)
{
	if (!binary)
		return;
	void (*release)(struct binary *) = binary->ops->release;

	if (--binary->references == 0 && release)
		release(binary);
}
