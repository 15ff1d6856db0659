#include "store/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "store/search.h"

struct finder {
	struct search_options options;
	int symfs;
};

struct finder *finder__new(const struct search_options *options)
{
	struct finder *finder = xcalloc(1, sizeof(*finder));

	finder->options = *options;
	finder->symfs =
		options->symfs ? open(options->symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	return finder;
}

void finder__free(struct finder *finder)
{
	if (finder)
		close_auto(&finder->symfs);
	free(finder);
}

const struct search_options *finder__options(const struct finder *finder)
{
	return &finder->options;
}

static void search_root(struct search *search, int root)
{
	const char *path = search->wanted.path, *link = search->debuglink.name;
	struct build_id_text hex = build_id__format(&search->wanted.build_id);

	if (path[0] == '/')
		search__try(search, root, "%s", path);
	if (hex.text[0])
		search__try(search, root, "/usr/lib/debug/.build-id/%.2s/%s.debug", hex.text,
			    hex.text + 2);
	if (path[0] != '/' || !link[0])
		return;
	int folder = strrchr(path, '/') - path;

	search__try(search, root, "%.*s/%s", folder, path, link);
	search__try(search, root, "%.*s/.debug/%s", folder, path, link);
	search__try(search, root, "/usr/lib/debug%.*s/%s", folder, path, link);
}

static void search_all(struct finder *finder, struct search *search)
{
	const char *named = search->wanted.kind == WANT_KALLSYMS ? finder->options.kallsyms
								 : finder->options.vmlinux;

	if (named && !strncmp(search->wanted.path, "[kernel.", 8))
		search__try(search, AT_FDCWD, "%s", named);
	if (finder->symfs >= 0)
		search_root(search, finder->symfs);
	search_root(search, AT_FDCWD);
}

int finder__open(struct finder *finder, const struct wanted_file *wanted)
{
	AUTO(search__free) struct search *search = search__new(wanted);
	AUTO(search__free) struct search *binary = search__new(wanted);

	if (wanted->kind == WANT_DEBUG) {
		binary->wanted.kind = WANT_BINARY;
		search_all(finder, binary);
		if (!wanted->build_id.size)
			search->wanted.build_id = binary->identity.build_id;
		search__offer(search, search__finish(binary));
		search->debuglink = binary->identity.debuglink;
	}
	search_all(finder, search);
	return search__finish(search);
}
