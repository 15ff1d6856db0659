#include "store/identity.h"

#include "base/cursor.h"
#include "object/elf_file.h"
#include "system/io.h"

#define MAX_NOTES_SIZE (64 * KIB)
#define MAX_LINK_SIZE (2ULL * PATH_MAX)

static void take_id(struct cursor *c, size_t size, struct build_id *id)
{
	const void *bytes = cursor__take(c, size);

	if (!bytes)
		return;
	id->size = min_u64(size, BUILD_ID_MAX);
	memcpy(id->bytes, bytes, id->size);
}

static void find_id(struct elf_file *elf, uint64_t file_off, uint64_t size, uint64_t alignment,
		    struct build_id *id)
{
	size_t read_size = min_u64(size, MAX_NOTES_SIZE), padding = alignment == 8 ? 7 : 3;
	AUTO(free) void *notes = id->size ? NULL : elf_file__load(elf, file_off, read_size);
	struct cursor c = cursor__over(notes, notes ? read_size : 0);

	for (Elf64_Nhdr note; !id->size && cursor__left(&c) >= sizeof(note);) {
		memcpy(&note, cursor__take(&c, sizeof(note)), sizeof(note));
		struct cursor owner = cursor__slice(&c, note.n_namesz);

		cursor__take(&c, -c.at & padding);
		if (note.n_type == NT_GNU_BUILD_ID && !strcmp(cursor__string(&owner), ELF_NOTE_GNU))
			take_id(&c, note.n_descsz, id);
		else
			cursor__take(&c, note.n_descsz);
		cursor__take(&c, -c.at & padding);
	}
}

static void parse_debuglink(struct cursor *c, struct identity *identity)
{
	const char *name = cursor__string(c);

	cursor__take(c, -c->at & 3);
	identity->debuglink.crc = cursor__u32(c);
	if (!c->overrun && !strchr(name, '/'))
		snprintf(identity->debuglink.name, sizeof(identity->debuglink.name), "%s", name);
}

static void parse_altlink(struct cursor *c, struct identity *identity)
{
	snprintf(identity->supplement.path, sizeof(identity->supplement.path), "%s",
		 cursor__string(c));
	take_id(c, cursor__left(c), &identity->supplement.build_id);
}

static void read_link(struct elf_file *elf, const char *name,
		      void (*parse)(struct cursor *, struct identity *), struct identity *identity)
{
	const Elf64_Shdr *section = elf_file__section(elf, name);

	if (!section || section->sh_size > MAX_LINK_SIZE)
		return;
	AUTO(free) void *bytes = elf_file__load(elf, section->sh_offset, section->sh_size);
	struct cursor c = cursor__over(bytes, section->sh_size);

	if (bytes)
		parse(&c, identity);
}

static bool is_dwarf(const char *name)
{
	/* A supplement may hold nothing but strings. */
	return !strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info") ||
	       !strcmp(name, ".debug_line") || !strcmp(name, ".debug_str");
}

static void read_identity(struct elf_file *elf, struct identity *identity)
{
	vec_for_each(section, &elf->sections) {
		if (!identity->text_size && !strcmp(elf_file__section_name(elf, section), ".text"))
			identity->text_size = section->sh_size;
		if (section->sh_type == SHT_NOBITS || !section->sh_size)
			continue;
		if (section->sh_type == SHT_NOTE)
			find_id(elf, section->sh_offset, section->sh_size, section->sh_addralign,
				&identity->build_id);
		identity->has_code |= !!(section->sh_flags & SHF_EXECINSTR);
		identity->has_symtab |= section->sh_type == SHT_SYMTAB;
		identity->has_dwarf |= is_dwarf(elf_file__section_name(elf, section));
	}
	vec_for_each(segment, &elf->segments) {
		if (segment->p_type == PT_NOTE)
			find_id(elf, segment->p_offset, segment->p_filesz, segment->p_align,
				&identity->build_id);
		identity->has_code |= !elf->sections.count && segment__is_code(segment);
	}
	read_link(elf, ".gnu_debuglink", parse_debuglink, identity);
	read_link(elf, ".gnu_debugaltlink", parse_altlink, identity);
}

int identity__read(int fd, struct identity *identity)
{
	struct elf_file elf = { .fd = fd, .size = file_size(fd) };
	int err = elf_file__open(&elf);

	*identity = (struct identity){ .size = elf.size };
	if (!err)
		read_identity(&elf, identity);
	err = err ?: elf.error;
	elf_file__close(&elf);
	return err;
}
