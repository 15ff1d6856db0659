#include "store/search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "store/digest.h"
#include "store/unpack.h"
#include "system/io.h"

#define MAX_KALLSYMS_LINES (4 << 20)
#define MAX_HURRIED_CRC_SIZE (256 * MIB)

struct search *search__new(const struct wanted_file *wanted)
{
	struct search *search = xcalloc(1, sizeof(*search));

	search->wanted = *wanted;
	search->wanted.path = wanted->path ?: "";
	search->fd = -1;
	return search;
}

void search__free(struct search *search)
{
	if (search)
		close_auto(&search->fd);
	free(search);
}

/*
 * A debug file must also agree with the binary on the size of .text. One without a build-id must
 * have the CRC of the binary's debuglink.
 */
static bool is_same_build(const struct search *search, int fd, const struct identity *identity)
{
	const struct wanted_file *wanted = &search->wanted;
	struct build_id digest;
	uint32_t crc;

	/* Some build systems give every program the same build-id. */
	if (search->text_size && identity->text_size && search->text_size != identity->text_size)
		return false;
	if (identity->build_id.size && wanted->build_id.size)
		return build_id__matches(&wanted->build_id, &identity->build_id);
	if (search->is_in_a_hurry && identity->size > MAX_HURRIED_CRC_SIZE)
		return false;
	if (search->debuglink.name[0] && !crc_file(fd, &crc) && crc == search->debuglink.crc)
		return true;
	if (build_id__is_digest(&wanted->build_id))
		return !digest_file(fd, &digest) && build_id__matches(&wanted->build_id, &digest);
	return !wanted->build_id.size && !search->debuglink.name[0];
}

static enum fit fit_of(const struct wanted_file *wanted, const struct identity *identity)
{
	if (wanted->kind == WANT_DEBUG)
		return identity->has_dwarf    ? FIT_FULLY
		       : identity->has_symtab ? FIT_PARTLY
					      : FIT_NONE;
	if (!identity->has_code)
		return FIT_NONE;
	return !wanted->size || wanted->size == identity->size ? FIT_FULLY : FIT_PARTLY;
}

/* kallsyms does not say which build it is from, so its place must. Hidden addresses are zeros. */
static enum fit fit_of_kallsyms(const struct wanted_file *wanted, int fd)
{
	int own = lseek(fd, 0, SEEK_SET) ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	AUTO(fclose) FILE *file = own < 0 ? NULL : fdopen(own, "r");
	enum fit fit = FIT_NONE;
	char line[1024], *end;

	for (uint64_t lines = 0;
	     file && lines < MAX_KALLSYMS_LINES && fgets(line, sizeof(line), file); lines++) {
		uint64_t address = strtoull(line + bom_length(line, strlen(line)), &end, 16);

		if (end[0] != ' ' || !end[1] || end[2] != ' ')
			break;
		if (address && !wanted->reference)
			return FIT_FULLY;
		end[3 + strcspn(end + 3, "\r\n")] = '\0';
		if (address && !strcmp(end + 3, wanted->reference))
			return address == wanted->reference_address ? FIT_FULLY : FIT_PARTLY;
		fit = address ? FIT_PARTLY : fit;
	}
	return fit;
}

static void keep(struct search *search, enum fit fit, int *fd)
{
	if (fit <= search->fit)
		return;
	close_auto(&search->fd);
	search->fd = move_fd(fd);
	search->fit = fit;
}

void search__offer(struct search *search, int fd)
{
	bool is_text = search->wanted.kind == WANT_KALLSYMS;
	AUTO(close) int plain = is_text || search->is_in_a_hurry ? fd : unpack_elf(fd);
	struct identity identity;

	if (fd >= 0 && plain < 0 && plain != -ENOEXEC)
		log_warning("cannot unpack a copy of %s: %s", search->wanted.path,
			    unpack_error(plain));
	if (plain < 0 || search__is_done(search))
		return;
	if (is_text) {
		keep(search, fit_of_kallsyms(&search->wanted, plain), &plain);
		return;
	}
	if (identity__read(plain, &identity)) {
		search->saw_other_format = true;
		return;
	}
	enum fit fit = fit_of(&search->wanted, &identity);

	if (!is_same_build(search, plain, &identity)) {
		search->saw_another_build |=
			fit || search->wanted.kind != WANT_DEBUG || !search->debuglink.name[0];
	} else if (fit > search->fit) {
		search->identity = identity;
		keep(search, fit, &plain);
	}
}

void search__try(struct search *search, int root, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	size_t length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (search__is_done(search) || length >= sizeof(path))
		return;
	int fd = open_regular(root, path);

	log_debug("looking for %s: %s: %s", search->wanted.path, path,
		  fd < 0 ? strerror(-fd) : "opened");
	if ((fd == -EACCES && !strcmp(path, search->wanted.path)) || fd == -EMFILE || fd == -EIO)
		search->refusal = fd;
	search__offer(search, fd);
}

int search__finish(struct search *search)
{
	if (search->fd < 0)
		return search->saw_another_build ? -ESTALE : -ENOENT;
	lseek(search->fd, 0, SEEK_SET);
	return move_fd(&search->fd);
}
