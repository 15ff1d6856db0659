#include "perfdata/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#define MAX_LISTING (256 * MIB)
#define MAX_LINE 1024
#define PAGE_MASK 0xfffULL

bool listing__read(struct listing *listing, int fd)
{
	for (ssize_t got = 1; got;) {
		vec_reserve(listing, listing->count + 64 * KIB + 1);
		got = read(fd, listing->items + listing->count, 64 * KIB);
		listing->count += got > 0 ? got : 0;
		listing->items[listing->count] = '\0';
		if ((got < 0 && errno != EINTR) || listing->count > MAX_LISTING)
			return false;
	}
	return true;
}

void listing__print(struct listing *listing, const char *format, ...)
{
	va_list arguments;

	vec_reserve(listing, listing->count + MAX_LINE);
	va_start(arguments, format);
	size_t length = vsnprintf(listing->items + listing->count, MAX_LINE, format, arguments);
	va_end(arguments);
	if (length < MAX_LINE && listing->count < MAX_LISTING)
		listing->count += length;
	listing->items[listing->count] = '\0';
}

/* The start of the next line that holds `text`, from `*at` on; `*at` moves past the text. */
static const char *find_line(const struct listing *listing, const char *text, size_t *at)
{
	size_t length = strlen(text), left = listing->count - *at;
	const char *found = left ? memmem(listing->items + *at, left, text, length) : NULL;

	if (!found)
		return NULL;
	const char *newline = memrchr(listing->items, '\n', found - listing->items);

	*at = found + length - listing->items;
	return newline ? newline + 1 : listing->items;
}

void listing__extract(struct listing *listing, const struct listing *from, const char *module)
{
	AUTO(free) char *ending = xasprintf("%s\n", module);
	const char *line;

	for (size_t at = 0; (line = find_line(from, ending, &at));)
		listing__print(listing, "%.*s", (int)(from->items + at - line), line);
}

uint64_t listing__address(const struct listing *listing, const char *name)
{
	AUTO(free) char *ending = xasprintf(" %s\n", name);
	const char *line = find_line(listing, ending, &(size_t){ 0 });

	return line ? strtoull(line, NULL, 16) : 0;
}

bool listing__code_pages(const struct listing *listing, uint64_t *start, uint64_t *end)
{
	const char *line;
	char *rest;

	*start = UINT64_MAX;
	*end = 0;
	for (size_t at = 0; (line = find_line(listing, "\n", &at));) {
		uint64_t address = strtoull(line, &rest, 16);

		if (address && rest[0] == ' ' && rest[1] && strchr("tTwW", rest[1])) {
			*start = min_u64(*start, address & ~PAGE_MASK);
			*end = max_u64(*end, (address | PAGE_MASK) + 1);
		}
	}
	return *start < *end;
}

static FILE *open_text(const struct listing *listing)
{
	return listing->count ? fmemopen(listing->items, listing->count, "r") : NULL;
}

struct kallsyms *listing__parse(const struct listing *listing, const char *module)
{
	AUTO(listing__release) struct listing bounds = { 0 };
	uint64_t start, end;

	if (module && listing__code_pages(listing, &start, &end))
		listing__print(&bounds, "%.*s %" PRIu64 " 0 - Live 0x%" PRIx64 "\n",
			       (int)strcspn(module + 1, "]"), module + 1, end - start, start);
	AUTO(fclose) FILE *symbols = open_text(listing);
	AUTO(fclose) FILE *modules = open_text(&bounds);

	return kallsyms__read(symbols, modules);
}
