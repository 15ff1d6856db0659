/* The binaries and sources that annotations are read from. Each is read when first needed. */
#pragma once

#include "annotation/annotation.h"
#include "debuginfo/source_text.h"
#include "store/finder.h"

struct code_file;
struct file_cache;

/* `finder` and the search's strings must outlive the result, which one thread uses at a time. */
struct file_cache *file_cache__new(struct finder *finder, struct source_search search);
void file_cache__free(struct file_cache *cache);
DEFINE_AUTO(file_cache__free, struct file_cache)

/* Lives as long as the cache. Sets `frame` to the function's start, in terms that the file knows.
 */
struct code_file *file_cache__code(struct file_cache *cache, const struct code_address *code,
				   struct frame *frame);
/* NULL if it is not found or may not be shown. It lives until the next call. */
const struct source_text *file_cache__source(struct file_cache *cache, const char *path);

/* These read a file now and keep it, for a process that is about to lose the right to. */
void file_cache__keep_code(struct file_cache *cache, const struct code_address *code);
void file_cache__keep_source(struct file_cache *cache, const char *path);
