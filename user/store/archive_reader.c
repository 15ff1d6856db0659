#include "store/archive_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "store/archive_format.h"
#include "system/io.h"
#include "store/tar_reader.h"

/* `perf archive --all` packs this beside the perf.data. */
#define NESTED_NAME "perf.symbols.tar"

struct archive_reader {
	struct file_set set;
	char *name;
	int fd, recording, nested_fd;
	struct tar_reader *outer, *nested;
	size_t member_count;
	int error;
	bool ended, has_recording, reported;
};

static int open_member(struct file_set *set, const struct stored_file *file)
{
	int fd = reopen_regular(file->fd);

	/* Without /proc, readers of one member share its position. */
	return fd == -ENOENT ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : fd;
}

struct archive_reader *archive_reader__new(const struct opened_file *file)
{
	struct archive_reader *reader = xcalloc(1, sizeof(*reader));

	raise_descriptor_limit();
	reader->name = xstrdup(file->name);
	reader->set = (struct file_set){ .open = open_member, .description = reader->name };
	reader->recording = reader->nested_fd = -1;
	reader->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	reader->outer = tar_reader__new(reader->fd, file->head, file->head_size);
	return reader;
}

static void drop_files(struct archive_reader *reader)
{
	vec_for_each(file, &reader->set.files)
		close(file->fd);
	vec_free(&reader->set.files);
}

void archive_reader__free(struct archive_reader *reader)
{
	if (!reader)
		return;
	drop_files(reader);
	tar_reader__free(reader->nested);
	tar_reader__free(reader->outer);
	close_auto(&reader->nested_fd);
	close_auto(&reader->recording);
	close_auto(&reader->fd);
	free(reader->name);
	free(reader);
}

/* perf names a member PATH/BUILD-ID or PATH/BUILD-ID/KIND; ours are FILES/BUILD-ID/ROLE-N/NAME. */
static void read_name(const char *name, struct stored_file *file)
{
	AUTO(free) char *copy = xstrdup(name);
	bool is_ours = !strncmp(name, ARCHIVE_FILES, strlen(ARCHIVE_FILES));
	const char *previous = "";

	stored_file__name(file, name);
	for (char *rest = copy, *part; (part = strsep(&rest, "/")); previous = part) {
		bool may_be_id = is_ours ? !strcmp(previous, "files")
					 : strlen(part) >= 16 && (!rest || !strchr(rest, '/'));
		struct build_id id;

		if (!may_be_id || !build_id__parse(part, strlen(part), &id))
			continue;
		file->id = id;
		if (is_ours && rest)
			file->role = role__parse(rest, strcspn(rest, "-/"));
		if (is_ours)
			return;
		stored_file__name(file, previous);
		if (previous[0] == '[' && strstr(previous, "kernel.kallsyms") &&
		    (!rest || !strcmp(rest, "kallsyms")))
			file->role = ROLE_KALLSYMS;
	}
}

static int add_file(struct archive_reader *reader, struct tar_member *member)
{
	struct stored_file file = { .role = ROLE_BINARY };
	uint64_t packed_size = file_size(member->fd);
	AUTO(close) int fd = unpack_elf(move_fd(&member->fd));

	if (fd == -ENOEXEC || fd == -EBADMSG || fd == -ENODATA)
		return 0;
	int err = fd < 0 ? fd
			 : tar_reader__charge(reader->outer,
					      max_u64(file_size(fd), packed_size) - packed_size);

	if (err)
		return err;
	read_name(member->name, &file);
	file.fd = fd;
	/* Only kallsyms, and a debug file without a build-id, are taken at their name's word. */
	if (stored_file__identify(&file) && file.role != ROLE_KALLSYMS)
		return 0;
	err = stored_file__hash(&file);
	if (err)
		return err;
	file.fd = move_fd(&fd);
	vec_push(&reader->set.files, file);
	return 0;
}

static int check_version(int fd)
{
	char text[sizeof(ARCHIVE_VERSION) + 1] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) < 0)
		return -errno;
	return strcmp(text, ARCHIVE_VERSION) ? -EPROTONOSUPPORT : 0;
}

static int take_member(struct archive_reader *reader, struct tar_member *member)
{
	if (++reader->member_count > ARCHIVE_MAX_FILES)
		return -E2BIG;
	if (!strcmp(member->name, ARCHIVE_VERSION_NAME))
		return check_version(member->fd);
	if (member->is_recording && reader->has_recording) {
		log_warning("%s holds another recording, %s, which is not read", reader->name,
			    member->name);
	} else if (member->is_recording) {
		reader->has_recording = true;
		reader->recording = move_fd(&member->fd);
	} else if (reader->nested_fd < 0 && strstr(member->name, NESTED_NAME)) {
		reader->nested_fd = move_fd(&member->fd);
		reader->nested = tar_reader__nested(reader->outer, reader->nested_fd);
	} else {
		return add_file(reader, member);
	}
	return 0;
}

static void read_member(struct archive_reader *reader)
{
	struct tar_member member;

	reader->error = tar_reader__next(reader->nested ?: reader->outer, &member);
	if (member.name)
		reader->error = take_member(reader, &member);
	else if (reader->nested)
		tar_reader__free(MOVE(reader->nested));
	else
		reader->ended = true;
	reader->ended |= reader->error != 0;
	close_auto(&member.fd);
}

static char *describe_failure(const struct archive_reader *reader)
{
	switch (-reader->error) {
	case EPROTO:
		return xstrdup("it is neither a tar archive nor a recording");
	case EPROTONOSUPPORT:
		return xstrdup("a later version of truestack made it; upgrade");
	case E2BIG:
		return xasprintf("it holds more than the limit of %d files", ARCHIVE_MAX_FILES);
	case ENOSPC:
	case EDQUOT:
		return xstrdup("there is no room for its files; set TMPDIR to a larger disk");
	default:
		return xasprintf("%s, at or before byte %lu", unpack_error(reader->error),
				 tar_reader__position(reader->outer));
	}
}

static int fail(struct archive_reader *reader)
{
	AUTO(free) char *why = describe_failure(reader);

	reader->reported = true;
	return log_fail(reader->error, "cannot read %s: %s", reader->name, why);
}

static void read_rest(struct archive_reader *reader)
{
	while (!reader->ended)
		read_member(reader);
}

static bool has_own_checksums(int recording)
{
	char first;

	return pread(recording, &first, 1, 0) == 1 && first == '\x89';
}

int archive_reader__recording(struct archive_reader *reader)
{
	while (!reader->ended && !reader->has_recording)
		read_member(reader);
	/* The rest is left for whoever needs files, unless only its end can show damage. */
	if (reader->has_recording && !has_own_checksums(reader->recording))
		read_rest(reader);
	if (reader->error && (reader->error != -ENODATA || !reader->has_recording))
		return fail(reader);
	if (!reader->has_recording)
		return log_fail(
			-ENOENT,
			"%s holds no recording; if `perf archive` made it, run `truestack cache import %s` and then read the perf.data",
			reader->name, reader->name);
	return move_fd(&reader->recording);
}

int archive_reader__finish(struct archive_reader *reader)
{
	read_rest(reader);
	return reader->error ? fail(reader) : 0;
}

struct file_set *archive_reader__files(struct archive_reader *reader)
{
	read_rest(reader);
	if (!reader->error || reader->reported)
		return &reader->set;
	AUTO(free) char *why = describe_failure(reader);
	/* Damage may lie anywhere before the checksum that shows it. */
	bool is_damaged = reader->error == -EBADMSG;

	reader->reported = true;
	log_warning("%s of the files in %s are used: %s", is_damaged ? "none" : "only some",
		    reader->name, why);
	if (is_damaged)
		drop_files(reader);
	return &reader->set;
}

bool archive_reader__has_recording(const struct archive_reader *reader)
{
	return reader->has_recording;
}
