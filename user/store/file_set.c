#include "store/file_set.h"

#include <ctype.h>
#include <errno.h>

#include "base/log.h"
#include "store/digest.h"
#include "system/io.h"

static const char *const role_names[ROLE_COUNT] = { "binary", "debug", "kallsyms", "mapped" };

const char *role__name(enum role role)
{
	return role_names[role];
}

enum role role__parse(const char *text, size_t length)
{
	enum role role = 0;

	while (role < ROLE_COUNT &&
	       (strlen(role_names[role]) != length || memcmp(role_names[role], text, length)))
		role++;
	return role;
}

void stored_file__name(struct stored_file *file, const char *path)
{
	const char *slash = strrchr(path, '/');

	snprintf(file->name, sizeof(file->name), "%s", slash ? slash + 1 : path);
	for (char *at = file->name; *at; at++) {
		if (!isascii(*at) || !(isalnum(*at) || strchr("+-.:[]", *at)))
			*at = '_';
	}
	if (!file->name[strspn(file->name, ".")])
		snprintf(file->name, sizeof(file->name), "_");
}

int stored_file__identify(struct stored_file *file)
{
	struct identity identity;
	int err = identity__read(file->fd, &identity);

	if (err)
		return err == -EFBIG ? -ENOEXEC : err;
	if (!identity.build_id.size && file->role == ROLE_DEBUG && file->id.size)
		return 0;
	file->role = identity.has_code ? ROLE_BINARY : ROLE_DEBUG;
	if (identity.build_id.size)
		file->id = identity.build_id;
	else if (identity.has_code)
		return digest_file(file->fd, &file->id);
	return file->id.size ? 0 : -ENODATA;
}

int stored_file__hash(struct stored_file *file)
{
	file->size = file_size(file->fd);
	return hash_file(file->fd, -1, &file->sha256);
}

bool stored_file__equals(const struct stored_file *a, const struct stored_file *b)
{
	return a->role == b->role && !strcmp(a->sha256.text, b->sha256.text) &&
	       build_id__same_key(&a->id, &b->id);
}

static bool could_be_wanted(const struct stored_file *file, enum role role,
			    const struct wanted_file *wanted)
{
	return file->role == role && build_id__same_key(&file->id, &wanted->build_id) &&
	       (role != ROLE_MAPPED || !wanted->size || file->size == wanted->size);
}

/*
 * Anyone can give a file any build-id. Sizes tell a stripped copy from a full one; where they do
 * not help, nothing says which of two files is the true one. kallsyms differs from boot to boot.
 */
static bool has_rival(const struct file_set *set, const struct stored_file *file,
		      const struct wanted_file *wanted)
{
	vec_for_each(other, &set->files) {
		if (file->role != ROLE_KALLSYMS && could_be_wanted(other, file->role, wanted) &&
		    (other->size == file->size || file->role == ROLE_MAPPED) &&
		    !stored_file__equals(other, file))
			return true;
	}
	return false;
}

void file_set__offer(struct file_set *set, enum role role, struct search *search)
{
	const struct wanted_file *wanted = &search->wanted;

	vec_for_each(file, &set->files) {
		if (search__is_done(search) || !could_be_wanted(file, role, wanted))
			continue;
		if (has_rival(set, file, wanted)) {
			log_warning(
				"%s holds different files with the build-id of %s (%s), so none is used; put the true one below --symfs",
				set->description, wanted->path, build_id__format(&file->id).text);
			search->saw_another_build = true;
			return;
		}
		search__offer(search, set->open(set, file));
	}
}
