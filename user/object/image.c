#include "object/image.h"

#include <errno.h>
#include <sys/stat.h>

#include "object/image_parts.h"

#define MAX_NOTES_SIZE (64 * KIB)

static void read_notes(struct image *image, struct elf_file *elf, uint64_t file_off, uint64_t size,
		       uint64_t alignment)
{
	if (image->build_id)
		return;
	size = min_u64(size, MAX_NOTES_SIZE);
	AUTO(free) void *notes = elf_file__load(elf, file_off, size);
	struct cursor c = cursor__over(notes, notes ? size : 0);
	size_t mask = alignment == 8 ? 7 : 3;

	while (cursor__left(&c)) {
		uint32_t name_size = cursor__u32(&c), body_size = cursor__u32(&c);
		uint32_t type = cursor__u32(&c);
		const char *name = cursor__take(&c, name_size);

		cursor__take(&c, -c.at & mask);
		const void *body = cursor__take(&c, body_size);

		if (body && body_size && type == NT_GNU_BUILD_ID && name_size == 4 && name &&
		    !memcmp(name, "GNU", 4)) {
			image->build_id = xmemdup(body, body_size);
			image->build_id_size = body_size;
			return;
		}
		cursor__take(&c, -c.at & mask);
	}
}

static void read_build_id(struct image *image, struct elf_file *elf)
{
	const Elf64_Shdr *section = elf_file__section(elf, ".note.gnu.build-id");

	vec_for_each(segment, &elf->segments) {
		if (segment->p_type == PT_NOTE)
			read_notes(image, elf, segment->p_offset, segment->p_filesz,
				   segment->p_align);
	}
	if (section)
		read_notes(image, elf, section->sh_offset, section->sh_size, section->sh_addralign);
}

static int read_image(struct image *image, struct elf_file *elf)
{
	image->entry_vaddr = elf->entry_vaddr;
	vec_for_each(segment, &elf->segments) {
		if (segment__is_code(segment))
			vec_push(&image->code_segments, *segment);
	}
	read_build_id(image, elf);
	if (elf_file__is_x86(elf))
		eh_frame__load(&image->eh_frame, elf);
	symtab__add_elf(&image->symtab, elf);
	if (elf->error)
		return elf->error;
	symtab__finish(&image->symtab, &image->eh_frame);
	if (elf_file__is_x86(elf)) {
		symtab__add_vdso_bodies(&image->symtab, elf, &image->eh_frame);
		symtab__add_plt(&image->symtab, elf);
		symtab__finish(&image->symtab, &image->eh_frame);
		bare_code__load(&image->bare_code, elf, &image->eh_frame);
	}
	return elf->error;
}

static int load(struct elf_file *elf, struct image **out)
{
	AUTO(image__free) struct image *image = xcalloc(1, sizeof(*image));
	int err = elf_file__open(elf) ?: read_image(image, elf);

	elf_file__close(elf);
	if (!err)
		*out = MOVE(image);
	return err;
}

int image__from_fd(int fd, struct image **out)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	return load(&(struct elf_file){ .fd = fd, .size = status.st_size }, out);
}

int image__from_memory(const void *bytes, size_t size, struct image **out)
{
	return load(&(struct elf_file){ .fd = -1, .memory = bytes, .size = size }, out);
}

void image__free(struct image *image)
{
	if (!image)
		return;
	vec_free(&image->code_segments);
	free(image->build_id);
	symtab__clear(&image->symtab);
	eh_frame__clear(&image->eh_frame);
	bare_code__clear(&image->bare_code);
	free(image->rules);
	free(image);
}

size_t image__build_id(const struct image *image, const uint8_t **bytes)
{
	*bytes = image->build_id ?: (const uint8_t *)"";
	return image->build_id_size;
}

size_t image__memory(const struct image *image)
{
	return sizeof(*image) + image->build_id_size + image->symtab.string_bytes +
	       image->symtab.entries.count * sizeof(struct symtab_entry) + image->eh_frame.size +
	       image->eh_frame.ranges.count * sizeof(struct fde_range) +
	       image->bare_code.bytes.count +
	       image->bare_code.runs.count * sizeof(struct bare_run) +
	       image->rule_capacity * sizeof(struct cached_rule);
}

bool image__vaddr(const struct image *image, uint64_t file_off, uint64_t *vaddr)
{
	for (size_t i = 0; i < image->code_segments.count; i++) {
		const Elf64_Phdr *segment = &image->code_segments.items[i];

		if (file_off - segment->p_offset < segment->p_filesz) {
			*vaddr = segment->p_vaddr + (file_off - segment->p_offset);
			return true;
		}
	}
	return false;
}

/* Stripped code after a sizeless function may have no FDE either; the instructions then tell. */
static void settle_size(const struct image *image, struct symtab_entry *entry)
{
	if (!(entry->flags & SYMBOL_SIZELESS))
		return;
	if (image->eh_frame.word && !eh_frame__find(&image->eh_frame, entry->start))
		entry->size = bare_code__extent(&image->bare_code, entry->start, entry->size);
	entry->flags &= ~SYMBOL_SIZELESS;
}

bool image__find_symbol(struct image *image, uint64_t file_off, struct image_symbol *symbol)
{
	uint64_t vaddr;

	if (!image__vaddr(image, file_off, &vaddr))
		return false;
	struct symtab_entry *entry = symtab__find(&image->symtab, vaddr);

	if (!entry)
		return false;
	settle_size(image, entry);
	uint64_t into = vaddr - entry->start;

	if (into >= entry->size || into > file_off || !entry->name[0])
		return false;
	*symbol = (struct image_symbol){ .name = entry->name, .start_off = file_off - into };
	return true;
}
