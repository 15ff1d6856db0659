/* `cache add` and `cache import`. Each takes one path, and reports what it did and its failures. */
#pragma once

#include "store/cache.h"

int cache_add_path(const struct cache *cache, const char *path);
int cache_import_path(const struct cache *cache, const char *path);
