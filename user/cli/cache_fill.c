#include "cli/cache_fill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "store/archive_reader.h"
#include "store/gather.h"
#include "system/io.h"
#include "store/unpack.h"
#include "system/kallsyms.h"

struct adder {
	struct gatherer gatherer;
	const struct cache *cache;
	VEC(struct stored_file) added;
};

static int add(const struct cache *cache, const struct stored_file *file)
{
	int result = cache__add(cache, file);

	if (result < 0)
		log_error("cannot add %s (%s) to %s: %s", file->name, format_size(file->size).text,
			  cache__path(cache), cache_error(result));
	return result;
}

static int add_and_tell(struct gatherer *gatherer, const struct stored_file *file)
{
	struct adder *adder = container_of(gatherer, struct adder, gatherer);

	vec_for_each(earlier, &adder->added) {
		if (stored_file__equals(earlier, file))
			return 0;
	}
	int result = add(adder->cache, file);

	vec_push(&adder->added, *file);
	if (result >= 0)
		log_info("%s %s (%s, %s).", result ? "Added" : "Already there:", file->name,
			 role__name(file->role), build_id__format(&file->id).text);
	return result;
}

static int add_running_kernel(struct adder *adder)
{
	struct wanted_file kernel = { WANT_BINARY, "[kernel.kallsyms]", kernel_build_id(NULL) };
	int found = kernel.build_id.size ? gather(&adder->gatherer, &kernel) : 0;

	if (found)
		return found;
	return log_fail(-EPERM, "the running kernel hides its build-id or its addresses; use sudo");
}

static int add_elf(struct adder *adder, const char *path)
{
	AUTO(close) int fd = unpack_elf(open_regular(AT_FDCWD, path));
	AUTO(free) char *absolute = realpath(path, NULL);
	struct stored_file file = { .fd = fd };
	int err = fd < 0 ? fd : stored_file__identify(&file) ?: stored_file__hash(&file);

	if (fd >= 0 && err == -ENODATA)
		return log_fail(
			err,
			"cannot add %s: it has neither code nor a build-id; add the program whose debuglink names it",
			path);
	if (err)
		return log_fail(err, "cannot add %s: %s", path, unpack_error(err));
	stored_file__name(&file, path);
	err = add_and_tell(&adder->gatherer, &file);
	if (err < 0)
		return err;
	return gather(&adder->gatherer,
		      &(struct wanted_file){ WANT_BINARY, absolute ?: path, file.id, file.size });
}

int cache_add_path(const struct cache *cache, const char *path)
{
	AUTO(finder__free) struct finder *finder = finder__new(&(struct search_options){ 0 });
	struct adder adder = { { finder, add_and_tell }, cache };
	int result =
		strcmp(path, "/proc/kallsyms") ? add_elf(&adder, path) : add_running_kernel(&adder);

	vec_free(&adder.added);
	return result < 0 ? result : 0;
}

static int add_all(const struct cache *cache, const struct file_set *set, const char *name)
{
	uint64_t added = 0, bytes = 0;

	vec_for_each(file, &set->files)
		bytes += file->size;
	/* Else its last files would push out its first. */
	if (bytes > cache__limit(cache))
		return log_fail(-E2BIG, "cannot import %s (%s) into %s: %s", name,
				format_size(bytes).text, cache__path(cache), cache_error(-E2BIG));
	vec_for_each(file, &set->files) {
		log_status("Importing %s...", file->name);
		int result = add(cache, file);

		if (result < 0)
			return result;
		added += result;
	}
	log_info("Imported %zu file%s (%s, %lu new) from %s into %s.", set->files.count,
		 set->files.count == 1 ? "" : "s", format_size(bytes).text, added, name,
		 cache__path(cache));
	return 0;
}

int cache_import_path(const struct cache *cache, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	AUTO(close)
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct opened_file file = { fd, is_stdin ? "standard input" : path };

	if (fd < 0)
		return log_fail(-errno, "cannot open %s: %m", file.name);
	AUTO(archive_reader__free) struct archive_reader *reader = archive_reader__new(&file);
	int err = archive_reader__finish(reader);

	if (err)
		return err;
	const struct file_set *set = archive_reader__files(reader);

	if (!set->files.count)
		return log_fail(
			-ENOENT,
			"%s holds no binaries or symbols; make an archive with `truestack archive` or `perf archive`",
			file.name);
	err = add_all(cache, set, file.name);
	if (!err && !is_stdin && archive_reader__has_recording(reader))
		log_info("Its recording stays in it: `truestack report -i %s`.", path);
	return err;
}
