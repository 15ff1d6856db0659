#include "object/elf_file.h"

#include <errno.h>
#include <unistd.h>

#include "base/cursor.h"

static bool fail(struct elf_file *elf, int error)
{
	if (!elf->error)
		elf->error = error;
	return false;
}

static bool holds(const struct elf_file *elf, uint64_t file_off, uint64_t size)
{
	return file_off <= elf->size && size <= elf->size - file_off;
}

bool elf_file__read(struct elf_file *elf, uint64_t file_off, void *bytes, uint64_t size)
{
	if (elf->error || !holds(elf, file_off, size))
		return false;
	/* A small read costs a system call, so the budget bounds their number too. */
	uint64_t cost = max_u64(size, 512);

	if (cost > elf->budget)
		return fail(elf, -EFBIG);
	elf->budget -= cost;
	if (elf->memory) {
		memcpy(bytes, elf->memory + file_off, size);
		return true;
	}
	for (uint64_t done = 0; done < size;) {
		ssize_t got = pread(elf->fd, (char *)bytes + done, size - done, file_off + done);

		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			return fail(elf, got ? -errno : -EIO);
	}
	return true;
}

void *elf_file__load(struct elf_file *elf, uint64_t file_off, uint64_t size)
{
	if (elf->error || !holds(elf, file_off, size))
		return NULL;
	if (size > ELF_MAX_TABLE) {
		fail(elf, -EFBIG);
		return NULL;
	}
	AUTO(free) char *bytes = xmalloc(size + 1);

	for (uint64_t at = 0; at < size; at += MIB) {
		uint64_t step = min_u64(MIB, size - at);

		if (!elf_file__read(elf, file_off + at, bytes + at, step))
			return NULL;
		/* No real table has a mebibyte of zeros: this is a hole in a sparse file. */
		if (step == MIB && !bytes[at] && !memcmp(bytes + at, bytes + at + 1, step - 1)) {
			fail(elf, -EFBIG);
			return NULL;
		}
	}
	bytes[size] = 0;
	return MOVE(bytes);
}

void *elf_file__load_extra(struct elf_file *elf, const Elf64_Shdr *section)
{
	if (elf->error || section->sh_size > elf->budget / 2)
		return NULL;
	void *bytes = elf_file__load(elf, section->sh_offset, section->sh_size);

	if (elf->error == -EFBIG)
		elf->error = 0;
	return bytes;
}

static Elf64_Phdr parse_segment(struct cursor *c, uint8_t word)
{
	Elf64_Phdr segment = { .p_type = cursor__u32(c) };

	if (word == 8)
		segment.p_flags = cursor__u32(c);
	segment.p_offset = cursor__uint(c, word);
	segment.p_vaddr = cursor__uint(c, word);
	segment.p_paddr = cursor__uint(c, word);
	segment.p_filesz = cursor__uint(c, word);
	segment.p_memsz = cursor__uint(c, word);
	if (word == 4)
		segment.p_flags = cursor__u32(c);
	segment.p_align = cursor__uint(c, word);
	return segment;
}

static Elf64_Shdr parse_section(struct cursor *c, uint8_t word)
{
	Elf64_Shdr section = { .sh_name = cursor__u32(c) };

	section.sh_type = cursor__u32(c);
	section.sh_flags = cursor__uint(c, word);
	section.sh_addr = cursor__uint(c, word);
	section.sh_offset = cursor__uint(c, word);
	section.sh_size = cursor__uint(c, word);
	section.sh_link = cursor__u32(c);
	section.sh_info = cursor__u32(c);
	section.sh_addralign = cursor__uint(c, word);
	section.sh_entsize = cursor__uint(c, word);
	return section;
}

static int read_segments(struct elf_file *elf, uint64_t file_off, size_t count)
{
	size_t size = count * (elf->word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));

	if (count > ELF_MAX_SEGMENTS)
		return -EFBIG;
	AUTO(free) void *table = elf_file__load(elf, file_off, size);
	struct cursor c = cursor__over(table, size);

	if (!table)
		return elf->error ?: -ENOEXEC;
	while (count--) {
		Elf64_Phdr segment = parse_segment(&c, elf->word);

		if (segment.p_offset > elf->size)
			continue;
		segment.p_filesz = min_u64(segment.p_filesz, elf->size - segment.p_offset);
		if (segment.p_vaddr + segment.p_filesz >= segment.p_vaddr)
			vec_push(&elf->segments, segment);
	}
	return 0;
}

/* The kernel runs a program whatever its section headers say, so bad ones are no error. */
static void read_sections(struct elf_file *elf, uint64_t file_off, size_t count, size_t names)
{
	size_t size = count * (elf->word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	AUTO(free) void *table = file_off ? elf_file__load(elf, file_off, size) : NULL;
	struct cursor c = cursor__over(table, size);

	while (table && count--)
		vec_push(&elf->sections, parse_section(&c, elf->word));
	if (names >= elf->sections.count)
		return;
	const Elf64_Shdr *section = &elf->sections.items[names];

	elf->section_names = elf_file__load(elf, section->sh_offset, section->sh_size);
	elf->section_names_size = elf->section_names ? section->sh_size : 0;
}

int elf_file__open(struct elf_file *elf)
{
	uint8_t header[sizeof(Elf64_Ehdr)];
	struct cursor c = cursor__over(header, sizeof(header));

	elf->budget = ELF_MAX_READ;
	if (!elf_file__read(elf, 0, header, sizeof(header)))
		return elf->error ?: -ENOEXEC;
	if (memcmp(header, ELFMAG, SELFMAG) || header[EI_DATA] != ELFDATA2LSB ||
	    (header[EI_CLASS] != ELFCLASS32 && header[EI_CLASS] != ELFCLASS64))
		return -ENOEXEC;
	elf->word = header[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	cursor__seek(&c, offsetof(Elf64_Ehdr, e_machine));
	elf->machine = cursor__u16(&c);
	cursor__u32(&c); /* e_version */
	elf->entry_vaddr = cursor__uint(&c, elf->word);
	uint64_t segments_off = cursor__uint(&c, elf->word);
	uint64_t sections_off = cursor__uint(&c, elf->word);

	cursor__u64(&c); /* e_flags, e_ehsize, e_phentsize */
	int err = read_segments(elf, segments_off, cursor__u16(&c));

	if (err)
		return err;
	cursor__u16(&c); /* e_shentsize */
	size_t section_count = cursor__u16(&c);

	read_sections(elf, sections_off, section_count, cursor__u16(&c));
	return elf->error;
}

void elf_file__close(struct elf_file *elf)
{
	vec_free(&elf->segments);
	vec_free(&elf->sections);
	free(MOVE(elf->section_names));
}

const char *elf_file__section_name(const struct elf_file *elf, const Elf64_Shdr *section)
{
	if (section->sh_name >= elf->section_names_size)
		return "";
	return elf->section_names + section->sh_name;
}

const Elf64_Shdr *elf_file__section(const struct elf_file *elf, const char *name)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const Elf64_Shdr *section = &elf->sections.items[i];

		if (section->sh_type != SHT_NOBITS &&
		    !strcmp(elf_file__section_name(elf, section), name))
			return section;
	}
	return NULL;
}

const Elf64_Phdr *elf_file__segment(const struct elf_file *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const Elf64_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

uint64_t elf_file__locate(const struct elf_file *elf, uint64_t vaddr, uint64_t *file_off)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const Elf64_Phdr *segment = &elf->segments.items[i];
		uint64_t into = vaddr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
			*file_off = segment->p_offset + into;
			return segment->p_filesz - into;
		}
	}
	*file_off = UINT64_MAX;
	return 0;
}
