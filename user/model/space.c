/* A red-black tree from the C library, in which two ranges compare equal if they overlap. */
#include "model/space.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "object/binary.h"

bool path_is_memory(const char *path)
{
	static const char *const prefixes[] = { "//anon",    "/memfd:",	       "/dev/zero",
						"/dev/shm/", "/anon_hugepage", "/SYSV",
						"[heap]",    "[stack",	       "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

struct image *mapping__image(const struct mapping *mapping)
{
	struct binary *binary = mapping->file->binary;
	enum miss why;

	return binary ? binary->ops->load(binary, &why) : NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static void insert(struct space *space, const struct mapping *mapping)
{
	if (!tsearch(xmemdup(mapping, sizeof(*mapping)), &space->tree, compare_ranges))
		out_of_memory();
	mapping->file->references++;
	space->count++;
	space->history = hash_u64(space->history + mapping->start) +
			 hash_u64(mapping->offset + mapping->file->path_hash) +
			 (mapping->file->binary ? mapping->file->binary->serial : 0);
}

static void mapping__free(void *node)
{
	struct mapping *mapping = node;

	if (--mapping->file->references == 0) {
		binary__put(mapping->file->binary);
		free(mapping->file);
	}
	free(mapping);
}

static struct mapping *overlap(const struct space *space, uint64_t start, uint64_t end)
{
	struct mapping range = { .start = start, .end = end };
	struct mapping **found = start < end ? tfind(&range, &space->tree, compare_ranges) : NULL;

	return found ? *found : NULL;
}

const struct mapping *space__overlap(const struct space *space, uint64_t start, uint64_t end)
{
	return overlap(space, start, end);
}

const struct mapping *space__find(const struct space *space, uint64_t address)
{
	const struct mapping **recent =
		(const struct mapping **)&space->recent[address / MIB % ARRAY_SIZE(space->recent)];

	if (*recent && address >= (*recent)->start && address < (*recent)->end)
		return *recent;
	const struct mapping *found = overlap(space, address, address + 1);

	/* An empty space may be a constant. */
	if (found)
		*recent = found;
	return found;
}

void space__unmap(struct space *space, uint64_t start, uint64_t end)
{
	struct mapping *old;

	while ((old = overlap(space, start, end))) {
		struct mapping tail = *old;

		space->history = hash_u64(space->history - start) + end;
		tail.offset += end - old->start;
		tail.start = end;
		if (old->start < start) {
			old->end = start;
			if (tail.start < tail.end)
				insert(space, &tail);
		} else if (tail.start < tail.end) {
			*old = tail;
		} else {
			tdelete(old, &space->tree, compare_ranges);
			memset(space->recent, 0, sizeof(space->recent));
			mapping__free(old);
			space->count--;
		}
	}
}

void space__map(struct space *space, const struct mmap_event *mmap)
{
	if (mmap->start >= mmap->end)
		return;
	size_t path_size = strlen(mmap->path) + 1;
	struct mapped_file *file = xcalloc(1, sizeof(*file) + path_size);

	file->binary = binary__get(mmap->binary);
	file->path_hash = hash_bytes(mmap->path, path_size);
	file->is_memory = path_is_memory(mmap->path);
	memcpy(file->path, mmap->path, path_size);
	space__unmap(space, mmap->start, mmap->end);
	insert(space, &(struct mapping){ mmap->start, mmap->end, mmap->offset, file });
}

struct walk {
	void (*visit)(const struct mapping *mapping, void *context);
	void *context;
};

static void visit_node(const void *node, VISIT order, void *closure)
{
	const struct walk *walk = closure;

	if (order == postorder || order == leaf)
		walk->visit(*(struct mapping *const *)node, walk->context);
}

void space__for_each(const struct space *space,
		     void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	twalk_r(space->tree, visit_node, &(struct walk){ visit, context });
}

static void copy_mapping(const struct mapping *mapping, void *to)
{
	insert(to, mapping);
}

void space__copy(struct space *to, const struct space *from)
{
	space__clear(to);
	space__for_each(from, copy_mapping, to);
}

void space__clear(struct space *space)
{
	tdestroy(space->tree, mapping__free);
	*space = (struct space){ 0 };
}
