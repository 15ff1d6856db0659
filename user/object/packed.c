#include "object/packed.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"

#define COMPRESSED_WITH_ZSTD 2
#define MAX_XZ_MEMORY (80 * MIB) /* enough for `xz -9` */

static size_t size_limit(const Elf64_Shdr *section)
{
	return min_u64(PACKED_MAX_SIZE, MIB + section->sh_size * PACKED_MAX_RATIO);
}

static bool expand(uint32_t method, struct cursor c, void *plain, size_t size)
{
	size_t packed_size = cursor__left(&c);
	const void *packed = cursor__take(&c, packed_size);
	uLongf got = size;

	if (method == ELFCOMPRESS_ZLIB)
		return uncompress(plain, &got, packed, packed_size) == Z_OK && got == size;
	return method == COMPRESSED_WITH_ZSTD &&
	       ZSTD_decompress(plain, size, packed, packed_size) == size;
}

void *packed__load(struct elf_file *elf, const Elf64_Shdr *section, size_t *size)
{
	AUTO(free) void *bytes = elf_file__load_extra(elf, section);
	struct cursor c = cursor__over(bytes, section->sh_size);

	*size = section->sh_size;
	if (!bytes || !(section->sh_flags & SHF_COMPRESSED))
		return MOVE(bytes);
	uint32_t method = cursor__uint(&c, elf->word);

	*size = cursor__uint(&c, elf->word);
	cursor__take(&c, elf->word);
	if (!cursor__left(&c) || !*size || *size > size_limit(section))
		return NULL;
	AUTO(free) void *plain = xmalloc(*size);

	return expand(method, c, plain, *size) ? MOVE(plain) : NULL;
}

void *packed__load_xz(struct elf_file *elf, const Elf64_Shdr *section, size_t *size)
{
	AUTO(free) uint8_t *packed = elf_file__load_extra(elf, section);
	uint64_t memory = MAX_XZ_MEMORY;
	size_t used = 0;

	if (!packed)
		return NULL;
	/* Pages that the stream does not reach are never touched. */
	AUTO(free) uint8_t *plain = xmalloc(size_limit(section));

	*size = 0;
	if (lzma_stream_buffer_decode(&memory, 0, NULL, packed, &used, section->sh_size, plain,
				      size, size_limit(section)) != LZMA_OK)
		return NULL;
	return MOVE(plain);
}
