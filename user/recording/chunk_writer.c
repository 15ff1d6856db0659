#include "recording/chunk_writer.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"

/* Level 3 saves under 2% of a compiler's profile, for a sixth more time. */
#define COMPRESSION_LEVEL 1

struct chunk_writer {
	int fd;
	char *name;
	int err;
	uint64_t size;
	struct chunk_header header; /* of the next chunk */
	ZSTD_CCtx *zstd;
	struct bytes out;
};

struct chunk_writer *chunk_writer__new(int fd, const char *name)
{
	struct chunk_writer *writer = xcalloc(1, sizeof(*writer));
	struct file_header header = { .magic = FORMAT_MAGIC, .version = FORMAT_VERSION };
	uint64_t id = 0;

	writer->fd = fd;
	writer->name = xstrdup(name);
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	/* Early in a boot there is no randomness yet, and the clock will do. */
	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = realtime_ns();
	writer->header = (struct chunk_header){ .marker = CHUNK_MARKER };
	memcpy(writer->header.file_id, &id, sizeof(id));
	header.crc = crc32_z(0, (const void *)&header, offsetof(struct file_header, crc));
	bytes__put(&writer->out, &header, sizeof(header));
	return writer;
}

void chunk_writer__free(struct chunk_writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	vec_free(&writer->out);
	free(writer->name);
	free(writer);
}

/* A zstd block ends at each break, so each column gets entropy tables of its own. */
static int compress_body(struct chunk_writer *writer, const struct chunk_body *body,
			 ZSTD_outBuffer *out)
{
	ZSTD_inBuffer in = { .src = body->bytes.items };

	ZSTD_CCtx_setPledgedSrcSize(writer->zstd, body->bytes.count);
	for (size_t i = 0; i <= body->breaks.count; i++) {
		bool last = i == body->breaks.count;

		in.size = last ? body->bytes.count : body->breaks.items[i];
		size_t left = ZSTD_compressStream2(writer->zstd, out, &in,
						   last ? ZSTD_e_end : ZSTD_e_flush);

		if (left)
			return log_fail(-EIO, "cannot compress a chunk of %s: %s", writer->name,
					ZSTD_isError(left) ? ZSTD_getErrorName(left) : "no room");
	}
	return 0;
}

static int pack(struct chunk_writer *writer, const struct chunk_body *body)
{
	struct chunk_header *header = &writer->header;
	ZSTD_outBuffer out = { .size = ZSTD_compressBound(body->bytes.count) + KIB };

	vec_reserve(&writer->out, writer->out.count + sizeof(*header) + out.size);
	out.dst = writer->out.items + writer->out.count + sizeof(*header);
	int err = compress_body(writer, body, &out);

	if (err)
		return err;
	header->packed_size = out.pos;
	header->raw_size = body->bytes.count;
	header->packed_crc = crc32_z(0, out.dst, out.pos);
	header->crc = crc32_z(0, (const void *)header, offsetof(struct chunk_header, crc));
	bytes__put(&writer->out, header, sizeof(*header));
	writer->out.count += out.pos;
	header->sequence++;
	return 0;
}

static int report_write_error(const struct chunk_writer *writer, int err)
{
	const char *advice = "";

	if (err == ENOSPC || err == EDQUOT)
		advice = "; free some space, or use -o to record on another disk";
	else if (err == EFBIG)
		advice = "; raise `ulimit -f`, or use -o to record on another file system";
	return log_fail(-err, "cannot write to %s: %s%s%s", writer->name, strerror(err), advice,
			writer->header.sequence > 2 ? " (the earlier part can still be read)" : "");
}

static int write_out(struct chunk_writer *writer)
{
	for (size_t at = 0; at < writer->out.count;) {
		ssize_t written = write(writer->fd, writer->out.items + at, writer->out.count - at);

		if (written < 0 && errno == EINTR)
			continue;
		if (written <= 0)
			return report_write_error(writer, written ? errno : EIO);
		at += written;
		writer->size += written;
	}
	writer->out.count = 0;
	return 0;
}

int chunk_writer__write(struct chunk_writer *writer, uint32_t epoch, struct chunk_body *body)
{
	writer->header.epoch = epoch;
	if (!writer->err && body->bytes.count)
		writer->err = pack(writer, body) ?: write_out(writer);
	body->bytes.count = 0;
	body->breaks.count = 0;
	return writer->err;
}

uint64_t chunk_writer__size(const struct chunk_writer *writer)
{
	return writer->size;
}
