#include "store/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/digest.h"
#include "system/io.h"

#define PIECE_SIZE (64 * KIB)
#define MAGIC_SIZE 8
/* perf's stack copies are mostly zeros, so a recording may shrink this much more than a binary. */
#define RECORDING_DISCOUNT 8

struct tar_reader {
	struct tar_reader *outermost;
	struct unpacker *stream;
	struct archive *tar; /* NULL before the first member, and for a bare recording */
	bool started;
	int error;
	uint64_t charged, credit;
	size_t waiting; /* bytes in `input` that have not been passed on */
	char input[PIECE_SIZE], output[PIECE_SIZE];
};

struct tar_reader *tar_reader__new(int fd, const void *head, size_t head_size)
{
	struct tar_reader *reader = xcalloc(1, sizeof(*reader));

	reader->outermost = reader;
	reader->stream = unpacker__new(fd, head, head_size);
	return reader;
}

struct tar_reader *tar_reader__nested(struct tar_reader *outer, int fd)
{
	struct tar_reader *reader = tar_reader__new(fd, NULL, 0);

	reader->outermost = outer->outermost;
	return reader;
}

void tar_reader__free(struct tar_reader *reader)
{
	if (!reader)
		return;
	archive_read_free(reader->tar);
	unpacker__free(reader->stream);
	free(reader);
}

uint64_t tar_reader__position(const struct tar_reader *reader)
{
	return unpacker__position(reader->outermost->stream);
}

int tar_reader__charge(struct tar_reader *reader, uint64_t bytes)
{
	struct tar_reader *outermost = reader->outermost;

	outermost->charged += bytes;
	if (outermost->charged >
	    UNPACK_ALLOWANCE + outermost->credit + tar_reader__position(reader) * UNPACK_MAX_RATIO)
		reader->error = -EFBIG;
	return reader->error == -EFBIG ? -EFBIG : 0;
}

static ssize_t refill(struct tar_reader *reader)
{
	if (reader->waiting)
		return reader->waiting;
	ssize_t got = reader->error ?: unpacker__read(reader->stream, reader->input, PIECE_SIZE);

	if (got > 0 && reader != reader->outermost)
		got = tar_reader__charge(reader, got) ?: got;
	if (got < 0)
		return reader->error = got;
	return reader->waiting = got;
}

static la_ssize_t supply(struct archive *tar, void *context, const void **bytes)
{
	struct tar_reader *reader = context;
	ssize_t got = refill(reader);

	*bytes = reader->input;
	reader->waiting = 0;
	return got < 0 ? ARCHIVE_FATAL : got;
}

/* A checksum comes at the end of a compressed stream. */
static int drain(struct tar_reader *reader)
{
	const void *bytes;

	while (supply(NULL, reader, &bytes) > 0)
		;
	return reader->error;
}

static int tar_failure(struct tar_reader *reader)
{
	const char *why = archive_error_string(reader->tar) ?: "";

	if (!reader->error)
		reader->error = strcasestr(why, "truncated") ? -ENODATA : -EBADMSG;
	return reader->error;
}

static bool is_recording(const char *bytes, size_t size)
{
	static const char *const magics[] = { "\x89TSTACK\n", "PERFILE2", "2ELIFREP", "PERFFILE" };

	for (size_t i = 0; size >= MAGIC_SIZE && i < ARRAY_SIZE(magics); i++) {
		if (!memcmp(bytes, magics[i], MAGIC_SIZE))
			return true;
	}
	return false;
}

/* The next bytes of the member. */
static ssize_t read_piece(struct tar_reader *reader, const void **bytes)
{
	ssize_t got = reader->tar ? archive_read_data(reader->tar, reader->output, PIECE_SIZE)
				  : supply(NULL, reader, bytes);

	if (reader->tar)
		*bytes = reader->output;
	return got >= 0 ? got : reader->error ?: tar_failure(reader);
}

static int account(struct tar_reader *reader, const struct tar_member *member, uint64_t size,
		   size_t piece)
{
	uint64_t credit = member->is_recording ? piece - piece / RECORDING_DISCOUNT : 0;

	unpacker__allow(reader->stream, credit);
	reader->outermost->credit += credit;
	if (!member->is_recording && size > STORE_MAX_FILE)
		return -EFBIG;
	/* A sparse member is larger than the stream that it comes from. */
	return tar_reader__charge(reader, piece);
}

static int extract(struct tar_reader *reader, const char *name, struct tar_member *member)
{
	AUTO(close) int fd = scratch_file();
	int err = fd < 0 ? fd : 0;
	const void *bytes = "";
	uint64_t size = 0;

	for (ssize_t got; !err && (got = read_piece(reader, &bytes)); size += got) {
		if (got > 0 && !size)
			member->is_recording = is_recording(bytes, got);
		err = got < 0 ? got : account(reader, member, size, got);
		err = err ?: write_all(fd, bytes, got);
	}
	if (err)
		reader->error = err;
	if (err && !(err == -ENODATA && member->is_recording))
		return err;
	lseek(fd, 0, SEEK_SET);
	member->name = name;
	member->fd = move_fd(&fd);
	return 0;
}

static int start(struct tar_reader *reader, struct tar_member *member)
{
	reader->started = true;
	if (refill(reader) < 0)
		return reader->error;
	if (is_recording(reader->input, reader->waiting))
		return extract(reader, "", member);
	reader->tar = archive_read_new();
	if (!reader->tar)
		out_of_memory();
	archive_read_support_format_tar(reader->tar);
	if (archive_read_open(reader->tar, reader, NULL, supply, NULL) != ARCHIVE_OK)
		reader->error = reader->error ?: -EPROTO;
	return reader->error;
}

int tar_reader__next(struct tar_reader *reader, struct tar_member *member)
{
	*member = (struct tar_member){ .fd = -1 };
	int err = reader->started ? reader->error : start(reader, member);
	struct archive_entry *entry;

	while (!err && !member->name && reader->tar) {
		int status = archive_read_next_header(reader->tar, &entry);

		if (status == ARCHIVE_EOF)
			return drain(reader);
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return tar_failure(reader);
		if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_size(entry) > 0)
			err = extract(reader, archive_entry_pathname(entry) ?: "", member);
	}
	return err;
}
