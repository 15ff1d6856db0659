#include "debuginfo/sections.h"

#include <errno.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "debuginfo/relocatable.h"

#define COMPRESS_ZSTD 2 /* glibc 2.36 has no ELFCOMPRESS_ZSTD */
#define MAX_RATIO 1032 /* the most that zlib can reach */
#define PADDING 32
#define NAME_SIZE 24

static const char *const suffixes[SECTION_COUNT] = {
	"info",	       "abbrev", "line",   "line_str", "str",
	"str_offsets", "addr",	 "ranges", "rnglists", "cu_index",
};

/* How the image starts. Section 0 is empty, and the last holds the names. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[SECTION_COUNT + 2];
	char names[SECTION_COUNT + 1][NAME_SIZE];
};

struct stored {
	const Elf64_Shdr *section; /* NULL if the file has none */
	uint32_t compression; /* or 0 */
	uint64_t file_off, stored_size, size;
};

static int read_compression(struct elf_file *elf, struct stored *stored, bool is_zdebug)
{
	uint8_t header[sizeof(Elf64_Chdr)];
	size_t size = is_zdebug || elf->word == 4 ? sizeof(Elf32_Chdr) : sizeof(Elf64_Chdr);
	struct cursor c = cursor__over(header, size);

	if (stored->stored_size < size || !elf_file__read(elf, stored->file_off, header, size))
		return -EBADMSG;
	if (is_zdebug) {
		cursor__u32(&c); /* "ZLIB" */
		stored->compression = ELFCOMPRESS_ZLIB;
		stored->size = __builtin_bswap64(cursor__u64(&c));
	} else {
		stored->compression = cursor__uint(&c, elf->word);
		stored->size = cursor__uint(&c, elf->word);
	}
	stored->file_off += size;
	stored->stored_size -= size;
	if (stored->compression != ELFCOMPRESS_ZLIB && stored->compression != COMPRESS_ZSTD)
		return -EBADMSG;
	return stored->size > MIB && stored->size / MAX_RATIO > stored->stored_size ? -EFBIG : 0;
}

/* A .dwo may have a section for each type, all of one name. The unit's own comes last. */
static const Elf64_Shdr *last_section(const struct elf_file *elf, const char *name)
{
	const Elf64_Shdr *last = NULL;

	vec_for_each(section, &elf->sections)
		if (section->sh_type != SHT_NOBITS &&
		    !strcmp(elf_file__section_name(elf, section), name))
			last = section;
	return last;
}

static int find_stored(struct elf_file *elf, enum dwarf_section kind, bool is_split,
		       struct stored *stored)
{
	const char *ending = is_split && kind != SECTION_CU_INDEX ? ".dwo" : "";
	AUTO(free) char *name = xasprintf(".debug_%s%s", suffixes[kind], ending);
	AUTO(free) char *old_name = xasprintf(".zdebug_%s%s", suffixes[kind], ending);
	const Elf64_Shdr *plain = (is_split ? last_section : elf_file__section)(elf, name);
	const Elf64_Shdr *section = plain ?: elf_file__section(elf, old_name);

	if (!section)
		return 0;
	if (section->sh_offset > elf->size || section->sh_size > elf->size - section->sh_offset)
		return -EBADMSG;
	*stored = (struct stored){ section, 0, section->sh_offset, section->sh_size,
				   section->sh_size };
	if (plain && !(section->sh_flags & SHF_COMPRESSED))
		return 0;
	return read_compression(elf, stored, !plain);
}

static bool read_stored(struct elf_file *elf, const struct stored *stored, uint8_t *bytes)
{
	elf->budget += stored->stored_size;
	if (!stored->compression)
		return elf_file__read(elf, stored->file_off, bytes, stored->size);
	AUTO(free) uint8_t *packed = xmalloc(stored->stored_size + 1);
	uLongf size = stored->size;

	if (!elf_file__read(elf, stored->file_off, packed, stored->stored_size))
		return false;
	if (stored->compression == COMPRESS_ZSTD)
		return ZSTD_decompress(bytes, size, packed, stored->stored_size) == size;
	return uncompress(bytes, &size, packed, stored->stored_size) == Z_OK &&
	       size == stored->size;
}

static void write_headers(struct sections *sections)
{
	struct headers *headers = (struct headers *)sections->image;

	headers->file = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct headers, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT + 2,
		.e_shstrndx = SECTION_COUNT + 1,
	};
	for (int i = 0; i < SECTION_COUNT; i++) {
		const struct cursor *contents = &sections->contents[i];

		snprintf(headers->names[i + 1], NAME_SIZE, ".debug_%s", suffixes[i]);
		headers->sections[i + 1] = (Elf64_Shdr){
			.sh_name = (i + 1) * NAME_SIZE,
			.sh_type = SHT_PROGBITS,
			.sh_offset = contents->bytes - sections->image,
			/* libdw refuses a dwz file that has only strings. */
			.sh_size = i == SECTION_LINE ? max_u64(contents->size, 1) : contents->size,
		};
	}
	headers->sections[SECTION_COUNT + 1] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct headers, names),
		.sh_size = sizeof(headers->names),
	};
}

/* Makes room for sections of these sizes. */
static int allocate(const struct stored *stored, uint64_t *budget, struct sections **out)
{
	AUTO(sections__free) struct sections *sections = xcalloc(1, sizeof(*sections));
	size_t at = sections->size = sizeof(struct headers);

	for (int i = 0; i < SECTION_COUNT; i++) {
		if (max_u64(stored[i].size, stored[i].stored_size) > *budget)
			return -EFBIG;
		sections->size += stored[i].size + PADDING;
	}
	if (!stored[SECTION_INFO].size && !stored[SECTION_STR].size)
		return -ENODATA;
	if (sections->size > *budget || !(sections->image = calloc(1, sections->size)))
		return -EFBIG;
	for (int i = 0; i < SECTION_COUNT; at += stored[i++].size + PADDING)
		sections->contents[i] = cursor__over(sections->image + at, stored[i].size);
	*out = MOVE(sections);
	return 0;
}

static int give_to_libdw(struct sections *sections)
{
	write_headers(sections);
	elf_version(EV_CURRENT);
	sections->elf = elf_memory((char *)sections->image, sections->size);
	sections->dwarf = sections->elf ? dwarf_begin_elf(sections->elf, DWARF_C_READ, NULL) : NULL;
	return sections->dwarf ? 0 : -EBADMSG;
}

static int load(struct elf_file *elf, bool is_split, uint64_t *budget, struct sections **out)
{
	AUTO(sections__free) struct sections *sections = NULL;
	struct stored stored[SECTION_COUNT] = { 0 };
	int err = 0;

	for (int i = 0; !err && i < SECTION_COUNT; i++)
		err = find_stored(elf, i, is_split, &stored[i]);
	if (err || (err = allocate(stored, budget, &sections)))
		return err;
	for (int i = 0; i < SECTION_COUNT; i++) {
		uint8_t *bytes = (uint8_t *)sections->contents[i].bytes;

		if (stored[i].size &&
		    (!read_stored(elf, &stored[i], bytes) ||
		     !relocatable__apply(elf, stored[i].section, bytes, stored[i].size)))
			return elf->error == -EFBIG ? -EFBIG : -EBADMSG;
	}
	if (!is_split && (err = give_to_libdw(sections)))
		return err;
	*budget -= sections->size;
	*out = MOVE(sections);
	return 0;
}

int sections__load(struct elf_file *elf, uint64_t *budget, struct sections **out)
{
	return load(elf, false, budget, out);
}

int sections__load_split(struct elf_file *elf, uint64_t *budget, struct sections **out)
{
	return load(elf, true, budget, out);
}

int sections__of_entries(const struct cursor contents[SECTION_COUNT], uint64_t *budget,
			 struct sections **out)
{
	AUTO(sections__free) struct sections *sections = NULL;
	const struct stored stored[SECTION_COUNT] = {
		[SECTION_INFO].size = contents[SECTION_INFO].size,
		[SECTION_ABBREV].size = contents[SECTION_ABBREV].size,
	};
	int err = allocate(stored, budget, &sections);

	if (err)
		return err;
	for (int i = 0; i < SECTION_COUNT; i++)
		if (stored[i].size)
			memcpy((uint8_t *)sections->contents[i].bytes, contents[i].bytes,
			       stored[i].size);
	if ((err = give_to_libdw(sections)))
		return err;
	*budget -= sections->size;
	*out = MOVE(sections);
	return 0;
}

void sections__free(struct sections *sections)
{
	if (!sections)
		return;
	dwarf_end(sections->dwarf);
	elf_end(sections->elf);
	free(sections->image);
	free(sections);
}
