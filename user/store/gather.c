#include "store/gather.h"

#include <unistd.h>

#include "base/log.h"
#include "store/search_paths.h"
#include "store/unpack.h"

static int pass_on(struct gatherer *gatherer, const struct wanted_file *wanted, int fd)
{
	struct stored_file file = { .id = wanted->build_id, .role = ROLE_KALLSYMS, .fd = fd };

	if (fd < 0)
		return 0;
	int err = wanted->kind == WANT_KALLSYMS ? 0 : stored_file__identify(&file);

	/* A debuglink may lead to a whole copy of a program that has no build-id. */
	if (wanted->kind == WANT_DEBUG && !build_id__same_key(&file.id, &wanted->build_id)) {
		file.id = wanted->build_id;
		file.role = ROLE_DEBUG;
	}
	err = err ?: stored_file__hash(&file);
	if (err) {
		log_warning("cannot read a copy of %s: %s", wanted->path, unpack_error(err));
		return 0;
	}
	stored_file__name(&file, wanted->path);
	err = gatherer->take(gatherer, &file);
	return err < 0 ? err : 1;
}

/* A relative link starts from the folder that the debug file is really in. */
static char *supplement_path(int debug_fd, const char *link)
{
	AUTO(free) char *descriptor = xasprintf("/proc/self/fd/%d", debug_fd);
	AUTO(free) char *real = link[0] == '/' ? NULL : realpath(descriptor, NULL);

	if (!real)
		return xstrdup(link);
	return xasprintf("%.*s/%s", (int)(strrchr(real, '/') - real), real, link);
}

static int gather_supplement(struct gatherer *gatherer, int debug_fd)
{
	struct identity identity;

	if (debug_fd < 0 || identity__read(debug_fd, &identity) ||
	    !identity.supplement.build_id.size)
		return 0;
	AUTO(free) char *path = supplement_path(debug_fd, identity.supplement.path);
	struct wanted_file wanted = { WANT_DEBUG, path, identity.supplement.build_id };
	AUTO(close) int fd = finder__open(gatherer->finder, &wanted);

	return pass_on(gatherer, &wanted, fd);
}

int gather(struct gatherer *gatherer, const struct wanted_file *object)
{
	bool is_kernel = path_is_kernel(object->path) || path_is_guest_kernel(object->path);
	struct wanted_file wanted = *object;
	int found = 0;

	for (wanted.kind = WANT_BINARY; wanted.kind <= (is_kernel ? WANT_KALLSYMS : WANT_DEBUG);
	     wanted.kind++) {
		AUTO(close) int fd = finder__open(gatherer->finder, &wanted);
		int result = pass_on(gatherer, &wanted, fd);

		found += result > 0;
		if (result > 0 && wanted.kind == WANT_DEBUG)
			result = gather_supplement(gatherer, fd);
		if (result < 0)
			return result;
	}
	return found;
}
