#include "store/archive_writer.h"

#include <errno.h>
#include <tar.h>
#include <zlib.h>

#include "store/archive_format.h"
#include "system/io.h"

#define BLOCK_SIZE 512
/* The fastest levels shrink nothing by more than 230 times, which keeps within a reader's limit. */
#define GZIP_LEVEL 3
#define GZIP_WRAPPER 16

struct ustar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type;
	char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], unused[12];
};
_Static_assert(sizeof(struct ustar_header) == BLOCK_SIZE, "a header is one block");

static const char zeros[2 * BLOCK_SIZE];

struct archive_writer {
	int fd;
	z_stream gzip;
	VEC(struct stored_file) files;
	uint8_t output[64 * KIB];
};

static int compress_and_write(struct archive_writer *writer, const void *bytes, size_t size,
			      int flush)
{
	z_stream *gzip = &writer->gzip;
	int err;

	gzip->next_in = (Bytef *)bytes;
	gzip->avail_in = size;
	do {
		gzip->next_out = writer->output;
		gzip->avail_out = sizeof(writer->output);
		deflate(gzip, flush);
		err = write_all(writer->fd, writer->output,
				sizeof(writer->output) - gzip->avail_out);
	} while (!err && !gzip->avail_out);
	return err;
}

static int put(void *writer, const void *bytes, size_t size)
{
	return compress_and_write(writer, bytes, size, Z_NO_FLUSH);
}

/* Octal, or from 8 GiB on, binary with the top bit set. */
static void format_number(char field[static 12], uint64_t value)
{
	uint64_t big_endian = htobe64(value);

	if (value < 1ULL << 33) {
		snprintf(field, 12, "%011lo", value);
		return;
	}
	field[0] = '\x80';
	memcpy(field + 4, &big_endian, sizeof(big_endian));
}

static int put_header(struct archive_writer *writer, const char *folder, const char *name,
		      uint64_t size)
{
	struct ustar_header header = { .mode = "0000600",
				       .uid = "0000000",
				       .gid = "0000000",
				       .type = REGTYPE,
				       .magic = TMAGIC,
				       .version = { '0', '0' } };
	unsigned int sum = 0;

	snprintf(header.prefix, sizeof(header.prefix), "%s", folder);
	snprintf(header.name, sizeof(header.name), "%s", name);
	format_number(header.size, size);
	format_number(header.mtime, realtime_ns() / NS_PER_SEC);
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", sum & 0777777);
	return put(writer, &header, sizeof(header));
}

static int put_padding(struct archive_writer *writer, uint64_t size)
{
	return put(writer, zeros, -size % BLOCK_SIZE);
}

static int put_file(struct archive_writer *writer, const char *folder, const char *name, int fd)
{
	uint64_t size = file_size(fd);
	int err = put_header(writer, folder, name, size);

	err = err ?: read_range(fd, 0, size, put, writer);
	return err ?: put_padding(writer, size);
}

static int put_version(struct archive_writer *writer)
{
	size_t size = strlen(ARCHIVE_VERSION);

	return put_header(writer, "", ARCHIVE_VERSION_NAME, size) ?: put(writer, ARCHIVE_VERSION, size) ?: put_padding(writer, size);
}

int archive_writer__new(int fd, int recording, struct archive_writer **out)
{
	AUTO(archive_writer__free) struct archive_writer *writer = xcalloc(1, sizeof(*writer));

	writer->fd = fd;
	if (deflateInit2(&writer->gzip, GZIP_LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	int err = put_version(writer) ?: put_file(writer, "", ARCHIVE_RECORDING_NAME, recording);

	if (!err)
		*out = MOVE(writer);
	return err;
}

void archive_writer__free(struct archive_writer *writer)
{
	if (!writer)
		return;
	deflateEnd(&writer->gzip);
	vec_free(&writer->files);
	free(writer);
}

int archive_writer__add(struct archive_writer *writer, const struct stored_file *file)
{
	size_t number = 1;

	vec_for_each(packed, &writer->files) {
		if (stored_file__equals(packed, file))
			return 0;
		number += packed->role == file->role && build_id__same_key(&packed->id, &file->id);
	}
	/* The version and the recording count too. */
	if (writer->files.count + 2 >= ARCHIVE_MAX_FILES)
		return -EMFILE;
	AUTO(free)
	char *folder = xasprintf(ARCHIVE_FILES "%s/%s-%zu", build_id__format(&file->id).text,
				 role__name(file->role), number);

	vec_push(&writer->files, *file);
	return put_file(writer, folder, file->name, file->fd) ?: 1;
}

int archive_writer__finish(struct archive_writer *writer)
{
	return compress_and_write(writer, zeros, sizeof(zeros), Z_FINISH);
}

uint64_t archive_writer__size(const struct archive_writer *writer)
{
	return writer->gzip.total_out;
}
