#include "base/compressed_pages.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/thread.h"

#define BLOCK_SIZE (16 * KIB)
#define LEAST_SIZE (128 * KIB)
#define LEVEL 1

struct block {
	uint32_t at, size; /* in `compressed` */
	atomic_bool is_present;
};

/* The table's two ends share their pages with other memory, so they are in no block. */
struct compressed_pages {
	char *table, *first_block;
	size_t table_size, count;
	struct bytes compressed;
	pthread_mutex_t lock;
	struct block blocks[];
};

static struct compressed_pages *compress_table(void *bytes, size_t size)
{
	size_t head = -(uintptr_t)bytes % BLOCK_SIZE, count = (size - head) / BLOCK_SIZE;
	struct compressed_pages *pages = xcalloc(1, sizeof(*pages) + count * sizeof(struct block));
	struct bytes *out = &pages->compressed;
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (!context)
		out_of_memory();
	*pages = (struct compressed_pages){ bytes, (char *)bytes + head, size, count };
	for (size_t i = 0; i < count; i++) {
		char *block = pages->first_block + i * BLOCK_SIZE;

		vec_reserve(out, out->count + ZSTD_COMPRESSBOUND(BLOCK_SIZE));
		size_t packed =
			ZSTD_compressCCtx(context, out->items + out->count,
					  ZSTD_COMPRESSBOUND(BLOCK_SIZE), block, BLOCK_SIZE, LEVEL);

		if (ZSTD_isError(packed))
			out_of_memory();
		pages->blocks[i] = (struct block){ out->count, packed };
		out->count += packed;
		madvise(block, BLOCK_SIZE, MADV_DONTNEED);
	}
	ZSTD_freeCCtx(context);
	return pages;
}

static void drop_restored(struct compressed_pages *pages)
{
	for (size_t i = 0; i < pages->count; i++) {
		if (!pages->blocks[i].is_present)
			continue;
		pages->blocks[i].is_present = false;
		madvise(pages->first_block + i * BLOCK_SIZE, BLOCK_SIZE, MADV_DONTNEED);
	}
}

void compressed_pages__shrink(struct compressed_pages **pages, void *bytes, size_t size)
{
	if (*pages)
		drop_restored(*pages);
	else if (size >= LEAST_SIZE && size <= UINT32_MAX / 2)
		*pages = compress_table(bytes, size);
}

void compressed_pages__free(struct compressed_pages *pages)
{
	if (pages)
		vec_free(&pages->compressed);
	free(pages);
}

static void restore_block(struct compressed_pages *pages, size_t index)
{
	struct block *block = &pages->blocks[index];

	if (block->is_present)
		return;
	LOCKED(&pages->lock);

	if (!block->is_present &&
	    ZSTD_decompress(pages->first_block + index * BLOCK_SIZE, BLOCK_SIZE,
			    pages->compressed.items + block->at, block->size) != BLOCK_SIZE)
		out_of_memory();
	block->is_present = true;
}

void compressed_pages__restore(struct compressed_pages *pages, const void *bytes, size_t size)
{
	if (!pages)
		return;
	uintptr_t base = (uintptr_t)pages->first_block, start = max_u64((uintptr_t)bytes, base);
	uintptr_t end = min_u64((uintptr_t)bytes + size, base + pages->count * BLOCK_SIZE);

	for (uintptr_t at = start; at < end; at = (at | (BLOCK_SIZE - 1)) + 1)
		restore_block(pages, (at - base) / BLOCK_SIZE);
}

void compressed_pages__restore_string(struct compressed_pages *pages, const char *text)
{
	for (size_t into;
	     pages && (into = (uintptr_t)text - (uintptr_t)pages->table) < pages->table_size;) {
		size_t size = min_u64(BLOCK_SIZE - (uintptr_t)text % BLOCK_SIZE,
				      pages->table_size - into);

		compressed_pages__restore(pages, text, size);
		if (memchr(text, 0, size))
			return;
		text += size;
	}
}

size_t compressed_pages__saving(const struct compressed_pages *pages)
{
	size_t whole = pages ? pages->count * BLOCK_SIZE : 0;

	return whole ? whole - min_u64(whole, pages->compressed.count) : 0;
}
