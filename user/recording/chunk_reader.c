#include "recording/chunk_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"
#include "recording/record.h"

#define READ_SIZE (128 * KIB)
#define MAX_WARNINGS 10

struct chunk_reader {
	int fd;
	char *name;
	int err;
	bool at_end;
	struct bytes window; /* read from the file; those before `at` are consumed */
	size_t at;
	uint64_t position;
	bool has_id;
	uint8_t file_id[8];
	uint64_t next_sequence;
	uint64_t damaged, warnings;
	ZSTD_DCtx *zstd;
	struct bytes raw;
};

static size_t available(const struct chunk_reader *reader)
{
	return reader->window.count - reader->at;
}

/* The next `size` bytes, or NULL if the file ends or fails first. */
static const uint8_t *peek(struct chunk_reader *reader, size_t size)
{
	struct bytes *window = &reader->window;

	while (available(reader) < size && !reader->at_end) {
		if (reader->at) {
			window->count = available(reader);
			memmove(window->items, window->items + reader->at, window->count);
			reader->at = 0;
		}
		vec_reserve(window, size + READ_SIZE);
		ssize_t got = read(reader->fd, window->items + window->count,
				   size + READ_SIZE - window->count);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0) {
			reader->err = -errno;
			log_error("cannot read %s: %s", reader->name, strerror(errno));
		}
		reader->at_end = got <= 0;
		window->count += got > 0 ? got : 0;
	}
	return available(reader) >= size ? window->items + reader->at : NULL;
}

static void consume(struct chunk_reader *reader, size_t size)
{
	reader->at += size;
	reader->position += size;
}

static void note_damage(struct chunk_reader *reader, uint64_t file_off, uint64_t chunks,
			const char *what)
{
	reader->damaged += chunks;
	if (++reader->warnings <= MAX_WARNINGS)
		log_warning("%s: %s at byte %" PRIu64 "; the rest is still reported", reader->name,
			    what, file_off);
	else if (reader->warnings == MAX_WARNINGS + 1)
		log_warning("%s: more damage follows; `report --stats` counts it", reader->name);
}

static uint32_t file_header_crc(const struct file_header *header)
{
	return crc32_z(0, (const void *)header, offsetof(struct file_header, crc));
}

/* Either the magic or the checksum is enough to recognise a recording whose header is damaged. */
static int read_file_header(struct chunk_reader *reader)
{
	struct file_header header = { 0 }, ours = { FORMAT_MAGIC, FORMAT_VERSION };
	bool whole = peek(reader, sizeof(header));
	size_t size = min_u64(available(reader), sizeof(header));

	if (reader->err)
		return reader->err;
	if (!size)
		return log_fail(-ENODATA, "%s is empty; make a recording with `truestack record`",
				reader->name);
	memcpy(&header, reader->window.items, size);
	bool has_magic = !memcmp(header.magic, ours.magic, min_u64(size, FORMAT_MAGIC_SIZE));

	if (!has_magic && header.crc != file_header_crc(&ours))
		return log_fail(-EINVAL,
				"%s is not a truestack recording; make one with `truestack record`",
				reader->name);
	if (!whole)
		return log_fail(-ENODATA,
				"%s is cut short at byte %zu, in its header; record again",
				reader->name, size);
	if (header.crc != file_header_crc(&header))
		note_damage(reader, 0, 1, "damaged header");
	else if (header.version != FORMAT_VERSION)
		return log_fail(
			-EPROTONOSUPPORT,
			"%s has the newer format %u, and this truestack reads format %d; upgrade truestack",
			reader->name, header.version, FORMAT_VERSION);
	consume(reader, sizeof(header));
	return 0;
}

int chunk_reader__new(int fd, const char *name, const void *head, size_t head_size,
		      struct chunk_reader **out)
{
	AUTO(chunk_reader__free) struct chunk_reader *reader = xcalloc(1, sizeof(*reader));

	reader->fd = fd;
	reader->name = xstrdup(name);
	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		out_of_memory();
	bytes__put(&reader->window, head, head_size);
	int err = read_file_header(reader);

	if (err)
		return err;
	*out = MOVE(reader);
	return 0;
}

void chunk_reader__free(struct chunk_reader *reader)
{
	if (!reader)
		return;
	ZSTD_freeDCtx(reader->zstd);
	vec_free(&reader->window);
	vec_free(&reader->raw);
	free(reader->name);
	free(reader);
}

static bool is_next_header(const struct chunk_reader *reader, const struct chunk_header *header)
{
	return !memcmp(header->marker, CHUNK_MARKER, CHUNK_MARKER_SIZE) &&
	       header->crc ==
		       crc32_z(0, (const void *)header, offsetof(struct chunk_header, crc)) &&
	       (!reader->has_id || !memcmp(header->file_id, reader->file_id, 8)) &&
	       header->sequence >= reader->next_sequence && header->raw_size <= CHUNK_MAX_RAW &&
	       header->packed_size <= CHUNK_MAX_PACKED;
}

/* Consumes everything up to and including the next good header. False if there is none. */
static bool find_header(struct chunk_reader *reader, struct chunk_header *header)
{
	for (const uint8_t *bytes; (bytes = peek(reader, sizeof(*header)));) {
		memcpy(header, bytes, sizeof(*header));
		if (is_next_header(reader, header)) {
			consume(reader, sizeof(*header));
			memcpy(reader->file_id, header->file_id, sizeof(reader->file_id));
			reader->has_id = true;
			return true;
		}
		const uint8_t *marker = memchr(bytes + 1, CHUNK_MARKER[0], available(reader) - 1);

		consume(reader, marker ? (size_t)(marker - bytes) : available(reader));
	}
	consume(reader, available(reader));
	return false;
}

/* Consumes the payload even if it is bad, so that no byte is checksummed twice. */
static bool unpack(struct chunk_reader *reader, const struct chunk_header *header)
{
	const uint8_t *packed = peek(reader, header->packed_size);

	consume(reader, min_u64(header->packed_size, available(reader)));
	if (!packed || crc32_z(0, packed, header->packed_size) != header->packed_crc)
		return false;
	vec_reserve(&reader->raw, header->raw_size);
	return ZSTD_decompressDCtx(reader->zstd, reader->raw.items, header->raw_size, packed,
				   header->packed_size) == header->raw_size;
}

int chunk_reader__next(struct chunk_reader *reader, struct chunk *chunk)
{
	uint64_t start = reader->position;
	struct chunk_header header;

	while (find_header(reader, &header)) {
		uint64_t file_off = reader->position - sizeof(header);

		if (!unpack(reader, &header))
			continue;
		uint64_t missing = header.sequence - reader->next_sequence;

		if (missing || file_off != start)
			note_damage(reader, start, missing ?: 1,
				    file_off == start ? "missing chunk" : "damaged chunk");
		reader->next_sequence = header.sequence + 1ULL;
		*chunk = (struct chunk){ file_off, header.sequence, header.epoch,
					 cursor__over(reader->raw.items, header.raw_size) };
		return 1;
	}
	if (!reader->err && reader->position != start)
		note_damage(reader, start, 1, "cut or damaged chunk");
	return reader->err;
}

void chunk_reader__reject(struct chunk_reader *reader, const struct chunk *chunk)
{
	note_damage(reader, chunk->file_off, 1, "malformed chunk");
}

void chunk_reader__expect_end(struct chunk_reader *reader)
{
	if (peek(reader, 1))
		log_warning("%s: the recording ends at byte %" PRIu64 "; what follows is ignored",
			    reader->name, reader->position);
}

uint64_t chunk_reader__damaged(const struct chunk_reader *reader)
{
	return reader->damaged;
}

uint64_t chunk_reader__position(const struct chunk_reader *reader)
{
	return reader->position;
}
