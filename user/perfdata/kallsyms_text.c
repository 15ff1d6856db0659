#include "perfdata/kallsyms_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_TEXT (256 * MIB)
#define MAX_LINE 1024
#define PAGE_MASK 0xfffULL

/* A copy may have passed through an editor, or another system. */
static void make_plain(struct kallsyms_text *lines)
{
	size_t kept = 0;

	for (size_t i = bom_length(lines->items, lines->count); i < lines->count; i++) {
		if (lines->items[i] != '\r')
			lines->items[kept++] = lines->items[i];
	}
	if (kept && lines->items[kept - 1] != '\n')
		lines->items[kept++] = '\n';
	lines->items[lines->count = kept] = '\0';
}

bool kallsyms_text__read(struct kallsyms_text *lines, int fd)
{
	for (ssize_t got = 1; got;) {
		vec_reserve(lines, lines->count + 64 * KIB + 1);
		got = read(fd, lines->items + lines->count, 64 * KIB);
		lines->count += got > 0 ? got : 0;
		lines->items[lines->count] = '\0';
		if (lines->count > MAX_TEXT)
			errno = EFBIG;
		if ((got < 0 && errno != EINTR) || lines->count > MAX_TEXT)
			return false;
	}
	make_plain(lines);
	return true;
}

void kallsyms_text__print(struct kallsyms_text *lines, const char *format, ...)
{
	va_list arguments;

	vec_reserve(lines, lines->count + MAX_LINE);
	va_start(arguments, format);
	size_t length = vsnprintf(lines->items + lines->count, MAX_LINE, format, arguments);
	va_end(arguments);
	if (length < MAX_LINE && lines->count < MAX_TEXT)
		lines->count += length;
	lines->items[lines->count] = '\0';
}

/* The start of the next line that holds `text`, from `*at` on; `*at` moves past the text. */
static const char *find_line(const struct kallsyms_text *lines, const char *text, size_t *at)
{
	size_t length = strlen(text), left = lines->count - *at;
	const char *found = left ? memmem(lines->items + *at, left, text, length) : NULL;

	if (!found)
		return NULL;
	const char *newline = memrchr(lines->items, '\n', found - lines->items);

	*at = found + length - lines->items;
	return newline ? newline + 1 : lines->items;
}

void kallsyms_text__extract(struct kallsyms_text *lines, const struct kallsyms_text *from,
			    const char *module)
{
	AUTO(free) char *ending = xasprintf("%s\n", module);
	const char *line;

	for (size_t at = 0; (line = find_line(from, ending, &at));)
		kallsyms_text__print(lines, "%.*s", (int)(from->items + at - line), line);
}

uint64_t kallsyms_text__address(const struct kallsyms_text *lines, const char *name)
{
	AUTO(free) char *ending = xasprintf(" %s\n", name);
	const char *line = find_line(lines, ending, &(size_t){ 0 });

	return line ? strtoull(line, NULL, 16) : 0;
}

bool kallsyms_text__code_pages(const struct kallsyms_text *lines, uint64_t *start, uint64_t *end)
{
	const char *line;
	char *rest;

	*start = UINT64_MAX;
	*end = 0;
	for (size_t at = 0; (line = find_line(lines, "\n", &at));) {
		uint64_t address = strtoull(line, &rest, 16);

		if (address && rest[0] == ' ' && rest[1] && strchr("tTwW", rest[1])) {
			*start = min_u64(*start, address & ~PAGE_MASK);
			*end = max_u64(*end, (address | PAGE_MASK) + 1);
		}
	}
	return *start < *end;
}

static FILE *open_text(const struct kallsyms_text *lines)
{
	return lines->count ? fmemopen(lines->items, lines->count, "r") : NULL;
}

struct kallsyms *kallsyms_text__parse(const struct kallsyms_text *lines, const char *module)
{
	AUTO(kallsyms_text__release) struct kallsyms_text bounds = { 0 };
	uint64_t start, end;

	if (module && kallsyms_text__code_pages(lines, &start, &end))
		kallsyms_text__print(&bounds, "%.*s %" PRIu64 " 0 - Live 0x%" PRIx64 "\n",
				     (int)strcspn(module + 1, "]"), module + 1, end - start, start);
	AUTO(fclose) FILE *symbols = open_text(lines);
	AUTO(fclose) FILE *modules = open_text(&bounds);

	return kallsyms__read(symbols, modules);
}
