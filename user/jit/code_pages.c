#include "jit/code_pages.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"

#define MAX_PAGES 2048

static struct code_page *page_at(const struct code_pages *pages, uint64_t address)
{
	return u64map__get_pointer(&pages->by_number, address / CODE_PAGE_SIZE);
}

bool code_pages__is_older(const struct code_pages *pages, uint64_t address, uint64_t time_ns)
{
	const struct code_page *page = page_at(pages, address);

	return !page || page->tried_ns < time_ns;
}

void code_pages__read(struct code_pages *pages, int mem_fd, uint64_t address)
{
	uint64_t first = address - address % CODE_PAGE_SIZE, start = first - CODE_PAGE_MARGIN;
	struct code_page *page = page_at(pages, address);
	uint8_t bytes[sizeof(page->bytes)];

	if (!page) {
		if (pages->by_number.count == MAX_PAGES)
			code_pages__clear(pages);
		page = xcalloc(1, sizeof(*page));
		u64map__set_pointer(&pages->by_number, address / CODE_PAGE_SIZE, page);
	}
	page->tried_ns = monotonic_ns();
	ssize_t size = pread(mem_fd, bytes, sizeof(bytes), (off_t)start);

	if (size < 0) {
		start = first;
		size = pread(mem_fd, bytes, sizeof(bytes) - CODE_PAGE_MARGIN, (off_t)start);
	}
	if (size < CODE_PAGE_SIZE + (ssize_t)(first - start))
		return;
	page->start = start;
	page->size = size;
	page->hash = hash_bytes(bytes, size);
	page->read_ns = page->tried_ns;
	memcpy(page->bytes, bytes, size);
}

const struct code_page *code_pages__find(const struct code_pages *pages, uint64_t address,
					 uint64_t time_ns)
{
	const struct code_page *page = page_at(pages, address);

	/* A copy is made again when it is a second old, so it may be up to two by the last sample.
	 */
	return page && page->size && page->read_ns < time_ns + CODE_PAGE_MAX_AGE_NS &&
			       time_ns < page->read_ns + 2 * CODE_PAGE_MAX_AGE_NS
		       ? page
		       : NULL;
}

size_t code_pages__memory(const struct code_pages *pages)
{
	return pages->by_number.count * sizeof(struct code_page);
}

void code_pages__clear(struct code_pages *pages)
{
	u64map_for_each(entry, &pages->by_number)
		free(entry->pointer);
	u64map__clear(&pages->by_number);
}
