#include "store/debug_symbols.h"

#include <fcntl.h>

#include "object/image_parts.h"
#include "store/search_paths.h"
#include "system/io.h"

struct debug_symbols {
	struct image view; /* owns its symbols, and borrows the rest */
};

static int open_debug_file(const struct identity *binary, const char *path, int32_t tid)
{
	AUTO(search__free)
	struct search *search =
		search__new(&(struct wanted_file){ WANT_DEBUG, path, binary->build_id });
	AUTO(free) char *root_link = xasprintf("/proc/%d/root", tid);
	AUTO(close) int theirs = open_handle(AT_FDCWD, root_link, FOLLOW_LINKS);
	AUTO(close) int ours = open_handle(AT_FDCWD, "/", FOLLOW_LINKS);

	search->is_in_a_hurry = true;
	search->debuglink = binary->debuglink;
	search->text_size = binary->text_size;
	if (theirs >= 0)
		search_root(search, theirs);
	if (ours >= 0 && !search->fit)
		search_root(search, ours);
	return search__finish(search);
}

struct debug_symbols *debug_symbols__load(const struct image *image, int fd, const char *path,
					  int32_t tid)
{
	struct identity binary;

	if (identity__read(fd, &binary) || binary.has_symtab ||
	    (!binary.build_id.size && !binary.debuglink.name[0]))
		return NULL;
	AUTO(close) int debug = open_debug_file(&binary, path, tid);

	if (debug < 0)
		return NULL;
	struct elf_file elf = { .fd = debug, .size = file_size(debug) };
	struct symtab symtab = { 0 };
	struct debug_symbols *symbols = NULL;

	if (!elf_file__open(&elf))
		symtab__add_elf(&symtab, &elf);
	if (elf.error || !symtab.entries.count) {
		symtab__clear(&symtab);
	} else {
		symtab__finish(&symtab, &image->eh_frame);
		symbols = xmemdup(&(struct debug_symbols){ *image }, sizeof(*symbols));
		symbols->view.symtab = symtab;
	}
	elf_file__close(&elf);
	return symbols;
}

void debug_symbols__free(struct debug_symbols *symbols)
{
	if (symbols)
		symtab__clear(&symbols->view.symtab);
	free(symbols);
}

size_t debug_symbols__memory(const struct debug_symbols *symbols)
{
	return symbols ? symtab__memory(&symbols->view.symtab) : 0;
}

void debug_symbols__compress(struct debug_symbols *symbols)
{
	if (symbols)
		symtab__compress(&symbols->view.symtab);
}

bool debug_symbols__find(const struct debug_symbols *symbols, uint64_t file_off,
			 struct image_symbol *symbol)
{
	return symbols && image__find_symbol(&symbols->view, file_off, symbol);
}
