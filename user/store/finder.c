#include "store/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "store/archive_reader.h"
#include "store/cache.h"
#include "store/debuginfod.h"
#include "store/search_paths.h"
#include "system/io.h"

struct finder {
	struct search_options options;
	int symfs;
	VEC(struct archive_reader *) archives;
	/* These are set by the first search. */
	struct cache *cache;
	struct file_set *cached;
	char *perf_cache;
	struct debuginfod debuginfod;
	VEC(const char *) refused; /* the options that have been warned about */
	bool told_of_refusal;
};

struct finder *finder__new(const struct search_options *options)
{
	struct finder *finder = xcalloc(1, sizeof(*finder));

	finder->options = *options;
	finder->symfs = -1;
	if (!options->symfs)
		return finder;
	finder->symfs = open(options->symfs, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (finder->symfs < 0)
		log_warning("cannot use %s as --symfs: %m", options->symfs);
	return finder;
}

void finder__free(struct finder *finder)
{
	if (!finder)
		return;
	vec_for_each(archive, &finder->archives)
		archive_reader__free(*archive);
	vec_free(&finder->archives);
	vec_free(&finder->refused);
	close_auto(&finder->symfs);
	debuginfod__release(&finder->debuginfod);
	cache__free(finder->cache);
	free(finder->perf_cache);
	free(finder);
}

const struct search_options *finder__options(const struct finder *finder)
{
	return &finder->options;
}

void finder__add_archive(struct finder *finder, struct archive_reader *archive)
{
	vec_push(&finder->archives, archive);
}

static void open_caches(struct finder *finder)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	finder->cache = cache__new();
	const char *home = cache__invoker(finder->cache)->home;
	int err = cache__list(finder->cache, &finder->cached);

	if (err)
		log_debug("cannot read %s: %s", cache__path(finder->cache), cache_error(err));
	if (chosen && chosen[0])
		finder->perf_cache = xstrdup(chosen);
	else if (home)
		finder->perf_cache = xasprintf("%s/.debug", home);
}

static const char *named_file(const struct search_options *options,
			      const struct wanted_file *wanted)
{
	bool is_text = wanted->kind == WANT_KALLSYMS;

	if (path_is_guest_kernel(wanted->path))
		return is_text ? options->guest_kallsyms : options->guest_vmlinux;
	if (is_text)
		return options->kallsyms;
	return path_is_kernel(wanted->path) ? options->vmlinux : NULL;
}

static void refuse(struct finder *finder, const char *path, const char *why)
{
	vec_for_each(earlier, &finder->refused) {
		if (*earlier == path)
			return;
	}
	vec_push(&finder->refused, path);
	log_warning("%s is not used: %s", path, why);
}

/* The user chose this file, so it may be in /proc, or a pipe. */
static int open_chosen(const char *path)
{
	int fd = open_regular(AT_FDCWD, path);

	if (fd != -ENOEXEC)
		return fd;
	AUTO(close) int stream = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (stream < 0 || fcntl(stream, F_SETFL, 0))
		return -errno;
	return is_device(stream) ? -ENODEV : spool(stream);
}

static void search_options(struct finder *finder, struct search *search)
{
	const char *path = named_file(&finder->options, &search->wanted);

	if (!path || search__is_done(search))
		return;
	int fd = open_chosen(path);

	search__offer(search, fd);
	if (fd < 0)
		refuse(finder, path, strerror(-fd));
	else if (search->saw_another_build)
		refuse(finder, path, "its build-id is not the recorded kernel's");
	else if (!search->fit && search->wanted.kind == WANT_KALLSYMS)
		refuse(finder, path, "it has no addresses; copy /proc/kallsyms as root");
	else if (search->saw_other_format)
		refuse(finder, path, "it is not an ELF file; vmlinux is needed, not vmlinuz");
}

static void search_file_set(struct file_set *set, struct search *search)
{
	if (search->wanted.kind == WANT_KALLSYMS) {
		file_set__offer(set, ROLE_KALLSYMS, search);
		return;
	}
	file_set__offer(set, ROLE_BINARY, search);
	if (search->wanted.kind == WANT_DEBUG)
		file_set__offer(set, ROLE_DEBUG, search);
}

static void search_caches(struct finder *finder, struct search *search)
{
	if (!finder->cache)
		open_caches(finder);
	search_file_set(finder->cached, search);
	AUTO(invoker__leave)
	struct saved_rights rights = invoker__enter(cache__invoker(finder->cache));

	if (finder->perf_cache && !rights.refused)
		search_perf_cache(search, finder->perf_cache);
	/*
	 * Anyone can give a program any build-id. So what `record` saved comes last, only in place
	 * of a file that is gone, and only at the recorded size.
	 */
	if (search->wanted.kind == WANT_BINARY)
		file_set__offer(finder->cached, ROLE_MAPPED, search);
}

static void search_machine(struct finder *finder, struct search *search)
{
	bool has_id = search->wanted.build_id.size, is_elf = search->wanted.kind != WANT_KALLSYMS;

	search_options(finder, search);
	vec_for_each(archive, &finder->archives)
		search_file_set(archive_reader__files(*archive), search);
	if (is_elf && finder->symfs >= 0)
		search_root(search, finder->symfs);
	if (is_elf && (has_id || !finder->options.symfs))
		search_root(search, AT_FDCWD);
	if (has_id)
		search_running_system(search);
	if (has_id && !search__is_done(search))
		search_caches(finder, search);
}

/* The binary may have its own DWARF, and says where its debug file is. */
static void start_from_binary(struct finder *finder, struct search *search)
{
	AUTO(search__free) struct search *binary = search__new(&search->wanted);

	binary->wanted.kind = WANT_BINARY;
	search_machine(finder, binary);
	if (!search->wanted.build_id.size)
		search->wanted.build_id = binary->identity.build_id;
	search__offer(search, search__finish(binary));
	search->text_size = binary->identity.text_size;
	search->debuglink = binary->identity.debuglink;
}

int finder__open(struct finder *finder, const struct wanted_file *wanted)
{
	AUTO(search__free) struct search *search = search__new(wanted);

	/* The recorder saw this file but could not read it, so nothing can be shown to be it. */
	if (wanted->size && !wanted->build_id.size)
		return -ENOENT;
	if (wanted->kind == WANT_DEBUG)
		start_from_binary(finder, search);
	search_machine(finder, search);
	bool wants_more = wanted->kind == WANT_DEBUG ? !search__is_done(search)
						     : wanted->kind == WANT_BINARY && !search->fit;

	if (wants_more && search->wanted.build_id.size)
		debuginfod__offer(&finder->debuginfod, cache__invoker(finder->cache), search);
	if (!search->fit && search->refusal && !finder->told_of_refusal) {
		log_warning("cannot read %s: %s%s", wanted->path, strerror(-search->refusal),
			    search->refusal == -EACCES ? "; use sudo, or an archive made with it"
						       : "");
		finder->told_of_refusal = true;
	}
	return search__finish(search);
}

int finder__open_path(struct finder *finder, const char *path)
{
	int fd = finder->symfs >= 0 ? open_regular(finder->symfs, path) : -ENOENT;

	return fd >= 0 ? fd : open_regular(AT_FDCWD, path);
}
