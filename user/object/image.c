#include "object/image.h"

#include <errno.h>
#include <sys/stat.h>

#include "object/image_parts.h"
#include "object/packed.h"
#include "object/ruby_landmarks.h"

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

/* Fedora and its kin keep the local symbols in a small ELF file, compressed, in a section. */
static void read_mini_debug_info(struct image *image, struct elf_file *elf)
{
	const Elf64_Shdr *section = elf_file__section(elf, ".gnu_debugdata");
	size_t size = 0;
	AUTO(free) void *bytes = section ? packed__load_xz(elf, section, &size) : NULL;
	struct elf_file inner = { .fd = -1, .memory = bytes, .size = size };

	if (bytes && !elf_file__open(&inner) && inner.machine == elf->machine)
		symtab__add_elf(&image->symtab, &inner);
	elf_file__close(&inner);
}

/* Go's table is an account of its code, so only what lies around that code is bare. */
static void read_bare_code(struct image *image, struct elf_file *elf)
{
	const struct go_table *go = &image->go_table;
	struct vaddr_range described = { 0 };

	if (go->functions.count) {
		const struct go_function *last = &go->functions.items[go->functions.count - 1];

		described.start = go->text_vaddr + go->functions.items[0].start;
		described.end = go->text_vaddr + last->start + last->size;
	}
	bare_code__load(&image->bare_code, elf, &image->eh_frame, described);
}

static void read_landmark_values(struct image *image, struct elf_file *elf)
{
	static const struct {
		enum landmark landmark;
		size_t size;
	} wanted[] = { { LANDMARK_PYTHON_STATE, 512 }, { LANDMARK_PYTHON_VERSION, 8 },
		       { LANDMARK_PHP_VERSION, 16 },   { LANDMARK_V8_MAJOR, 4 },
		       { LANDMARK_V8_MINOR, 4 },       { LANDMARK_V8_SHARED, 4 },
		       { LANDMARK_V8_SHARED_TYPE, 4 }, { LANDMARK_V8_BYTECODE_SIZES, 768 },
		       { LANDMARK_RUBY_VERSION, 8 } };

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		uint64_t vaddr = image->symtab.landmarks[wanted[i].landmark], file_off;
		typeof(*image->landmark_values) *value =
			&image->landmark_values[wanted[i].landmark];

		if (vaddr && elf_file__locate(elf, vaddr, &file_off) >= wanted[i].size &&
		    (value->bytes = elf_file__load(elf, file_off, wanted[i].size)))
			value->size = wanted[i].size;
	}
}

static int read_image(struct image *image, struct elf_file *elf)
{
	image->entry_vaddr = elf->entry_vaddr;
	vec_for_each(segment, &elf->segments) {
		if (segment__is_code(segment))
			vec_push(&image->code_segments, *segment);
	}
	read_build_id(image, elf);
	symtab__add_elf(&image->symtab, elf);
	if (elf_file__is_x86(elf))
		eh_frame__load(&image->eh_frame, elf);
	go_table__load(&image->go_table, elf);
	/* Go's own .debug_frame is large, and blind to its changes of stack. */
	if (elf_file__is_x86(elf) && !elf_file__section(elf, ".go.buildinfo"))
		eh_frame__add_debug_frame(&image->eh_frame, elf);
	read_mini_debug_info(image, elf);
	if (elf->error)
		return elf->error;
	symtab__finish(&image->symtab, &image->eh_frame);
	if (elf_file__is_x86(elf)) {
		symtab__add_vdso_bodies(&image->symtab, elf, &image->eh_frame);
		symtab__add_plt(&image->symtab, elf);
		symtab__finish(&image->symtab, &image->eh_frame);
		read_bare_code(image, elf);
		fiber_entries__load(&image->fiber_entries, elf, &image->symtab);
		ruby_landmarks__find(&image->symtab, elf);
		read_landmark_values(image, elf);
	}
	for (size_t i = 0; i < LANDMARK_BITS; i++)
		image->landmark_bits |= (uint32_t) !!image->symtab.landmarks[i] << i;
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
	for (size_t i = 0; i < LANDMARK_COUNT; i++)
		free(image->landmark_values[i].bytes);
	symtab__clear(&image->symtab);
	eh_frame__clear(&image->eh_frame);
	go_table__clear(&image->go_table);
	bare_code__clear(&image->bare_code);
	free(image);
}

size_t image__build_id(const struct image *image, const uint8_t **bytes)
{
	*bytes = image->build_id ?: (const uint8_t *)"";
	return image->build_id_size;
}

size_t image__memory(const struct image *image)
{
	return sizeof(*image) + image->build_id_size + symtab__memory(&image->symtab) +
	       image->eh_frame.size - compressed_pages__saving(image->eh_frame.pages) +
	       image->eh_frame.ranges.count * sizeof(struct fde_range) +
	       image->go_table.functions.count * sizeof(struct go_function) +
	       image->go_table.bytes.count + image->bare_code.bytes.count +
	       image->bare_code.runs.count * sizeof(struct bare_run);
}

void image__compress(struct image *image)
{
	struct eh_frame *eh = &image->eh_frame;

	symtab__compress(&image->symtab);
	compressed_pages__shrink(&eh->pages, eh->bytes, eh->size);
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
static uint64_t size_of(const struct image *image, const struct symtab_entry *entry)
{
	if ((entry->flags & SYMBOL_SIZELESS) && image->eh_frame.word &&
	    !eh_frame__find(&image->eh_frame, entry->start))
		return bare_code__extent(&image->bare_code, entry->start, entry->size);
	return entry->size;
}

bool image__find_landmark(const struct image *image, enum landmark landmark, uint64_t *file_off)
{
	uint64_t vaddr = image->symtab.landmarks[landmark];

	if (!vaddr || !image->code_segments.count)
		return false;
	*file_off =
		vaddr - image->code_segments.items->p_vaddr + image->code_segments.items->p_offset;
	return true;
}

struct cursor image__landmark_bytes(const struct image *image, enum landmark landmark)
{
	return cursor__over(image->landmark_values[landmark].bytes,
			    image->landmark_values[landmark].size);
}

/* Go's table comes before the symbols, so that stripping changes no name. */
static bool find_go_symbol(const struct go_table *table, uint64_t file_off, uint64_t vaddr,
			   struct image_symbol *symbol)
{
	const struct go_function *function = go_table__find(table, vaddr);

	if (!function)
		return false;
	uint64_t into = vaddr - table->text_vaddr - function->start;

	*symbol = (struct image_symbol){ go_table__name(table, function), file_off - into };
	return into <= file_off && symbol->name[0];
}

uint32_t image__landmarks(const struct image *image)
{
	return image->landmark_bits;
}

bool image__has_code_at(const struct image *image, uint64_t file_off)
{
	return image__vaddr(image, file_off, &(uint64_t){ 0 });
}

bool image__has_fde(const struct image *image, uint64_t file_off)
{
	uint64_t vaddr;

	return image__vaddr(image, file_off, &vaddr) && eh_frame__find(&image->eh_frame, vaddr);
}

uint32_t image__offset_in_fde(const struct image *image, uint64_t file_off)
{
	uint64_t vaddr;

	if (!image__vaddr(image, file_off, &vaddr))
		return 0;
	const struct fde_range *range = eh_frame__find(&image->eh_frame, vaddr);

	return range && vaddr - range->start <= file_off ? vaddr - range->start : 0;
}

bool image__find_symbol(const struct image *image, uint64_t file_off, struct image_symbol *symbol)
{
	uint64_t vaddr;

	if (!image__vaddr(image, file_off, &vaddr))
		return false;
	if (find_go_symbol(&image->go_table, file_off, vaddr, symbol))
		return true;
	const struct symtab_entry *entry = symtab__find(&image->symtab, vaddr);

	if (!entry)
		return false;
	uint64_t into = vaddr - entry->start;

	if (into >= size_of(image, entry) || into > file_off || !entry->name[0])
		return false;
	*symbol = (struct image_symbol){ entry->name, file_off - into, &image->symtab, entry };
	return true;
}

char *image_symbol__full_name(const struct image_symbol *symbol)
{
	char *shared = symbol->entry ? symtab__shared_name(symbol->table, symbol->entry) : NULL;

	return shared ?: xstrdup(symbol->name);
}
