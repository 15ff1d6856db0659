#include "annotation/file_cache.h"

#include <limits.h>

#include "annotation/code_file.h"

#define MAX_KEPT_SOURCE (128 * MIB)

struct file_cache {
	struct catalog *catalog;
	struct debug_context context;
	VEC(struct code_file *) files; /* by dso */
	struct source_search search;
	struct source_text *latest;
	struct strings kept_paths;
	VEC(struct source_text *) kept; /* by path; NULL for the others that were asked for */
	uint64_t kept_bytes;
};

struct file_cache *file_cache__new(struct finder *finder, struct source_search search)
{
	struct file_cache *cache = xcalloc(1, sizeof(*cache));

	cache->catalog = catalog__new();
	cache->context = (struct debug_context){ finder, cache->catalog,
						 .dwarf_budget = dwarf_memory_limit() };
	cache->search = search;
	return cache;
}

void file_cache__free(struct file_cache *cache)
{
	if (!cache)
		return;
	vec_for_each(file, &cache->files)
		code_file__free(*file);
	vec_free(&cache->files);
	vec_for_each(text, &cache->kept)
		source_text__free(*text);
	vec_free(&cache->kept);
	strings__clear(&cache->kept_paths);
	source_text__free(cache->latest);
	debug_context__release(&cache->context);
	catalog__free(cache->catalog);
	free(cache);
}

struct code_file *file_cache__code(struct file_cache *cache, const struct code_address *code,
				   struct frame *frame)
{
	struct catalog *catalog = cache->catalog;
	struct dso dso = code->dso;

	dso.name = dso.path = catalog__add_string(catalog, code->path);
	uint32_t id = catalog__add_dso(catalog, &dso);
	struct symbol symbol = { id, catalog__add_string(catalog, code->symbol), code->start };

	*frame = (struct frame){ id, code->miss ? 0 : catalog__add_symbol(catalog, &symbol),
				 code->start, code->miss };
	vec_extend(&cache->files, (size_t)id + 1);
	if (!cache->files.items[id])
		cache->files.items[id] = code_file__new(&cache->context, id);
	return cache->files.items[id];
}

void file_cache__keep_code(struct file_cache *cache, const struct code_address *code)
{
	AUTO(free) struct source_frames *sources = xmalloc(sizeof(*sources));
	struct image_symbol symbol;
	struct frame frame;
	struct debug_object *debug = code_file__debug(file_cache__code(cache, code, &frame));

	debug_object__name(debug, &frame, &symbol);
	debug_object__source_frames(debug, &frame, sources);
}

static struct source_text **slot_of(struct file_cache *cache, const char *path)
{
	uint32_t id = strings__add(&cache->kept_paths, path, PATH_MAX);

	vec_extend(&cache->kept, (size_t)id + 1);
	return &cache->kept.items[id];
}

const struct source_text *file_cache__source(struct file_cache *cache, const char *path)
{
	const struct source_text *kept = *slot_of(cache, path);

	source_text__free(cache->latest);
	cache->latest = kept ? NULL : source_text__open(&cache->search, path);
	return kept ?: cache->latest;
}

void file_cache__keep_source(struct file_cache *cache, const char *path)
{
	struct source_text **slot = slot_of(cache, path);

	if (*slot || cache->kept_bytes > MAX_KEPT_SOURCE)
		return;
	*slot = source_text__open(&cache->search, path);
	cache->kept_bytes += *slot ? source_text__memory(*slot) : 0;
}
