#include "debuginfo/layout.h"

#include <limits.h>

#define PAGE_MASK (4 * KIB - 1)
#define MAX_PARTS 8

struct parts_of_path {
	struct part {
		uint64_t file_off, size;
	} items[MAX_PARTS];
	size_t count; /* past MAX_PARTS if there were too many to tell anything */
};

static struct parts_of_path *parts_of(struct mapped_parts *parts, const char *path)
{
	uint32_t id = strings__add(&parts->paths, path, PATH_MAX);

	vec_extend(&parts->by_path, (size_t)id + 1);
	return &parts->by_path.items[id];
}

void mapped_parts__add(struct mapped_parts *parts, const struct mmap_event *mapping)
{
	struct parts_of_path *known = parts_of(parts, mapping->path);
	struct part part = { mapping->offset, mapping->end - mapping->start };

	if (known->count > MAX_PARTS)
		return;
	for (size_t i = 0; i < known->count; i++)
		if (!memcmp(&known->items[i], &part, sizeof(part)))
			return;
	if (known->count < MAX_PARTS)
		known->items[known->count] = part;
	known->count++;
}

void mapped_parts__clear(struct mapped_parts *parts)
{
	strings__clear(&parts->paths);
	vec_free(&parts->by_path);
}

void layout__from_binary(struct layout *layout, const struct elf_file *elf)
{
	vec_for_each(segment, &elf->segments)
		if (segment__is_code(segment))
			vec_push(layout, *segment);
}

/* A loader maps a segment as exactly the pages that it touches. */
static bool find_offset(const struct parts_of_path *known, Elf64_Phdr *segment)
{
	uint64_t into_page = segment->p_vaddr & PAGE_MASK;
	uint64_t size = (into_page + segment->p_memsz + PAGE_MASK) & ~PAGE_MASK;
	size_t matches = 0;

	for (size_t i = 0; known->count <= MAX_PARTS && i < known->count; i++) {
		if (known->items[i].size == size) {
			segment->p_offset = known->items[i].file_off + into_page;
			matches++;
		}
	}
	return matches == 1;
}

void layout__from_mappings(struct layout *layout, const struct elf_file *debug,
			   struct mapped_parts *parts, const char *path)
{
	layout__from_binary(layout, debug);
	if (layout->count == 1 && find_offset(parts_of(parts, path), layout->items))
		layout->items[0].p_filesz = layout->items[0].p_memsz;
	else
		vec_free(layout);
}

bool layout__vaddr(const struct layout *layout, uint64_t file_off, uint64_t *vaddr)
{
	vec_for_each(segment, layout) {
		if (file_off - segment->p_offset < segment->p_filesz) {
			*vaddr = segment->p_vaddr + (file_off - segment->p_offset);
			return true;
		}
	}
	return false;
}

uint64_t layout__file_off(const struct layout *layout, uint64_t vaddr)
{
	vec_for_each(segment, layout)
		if (vaddr - segment->p_vaddr < segment->p_filesz)
			return segment->p_offset + (vaddr - segment->p_vaddr);
	return 0;
}
