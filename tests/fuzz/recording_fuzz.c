/*
 * Recordings. Checksums would turn every mutation away, so an input that is not a whole file is
 * taken as the payloads of two chunks, split at its first "NEXT", and wrapped as the writer would.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "profile/rows.h"
#include "model/tasks.h"
#include "recording/format.h"
#include "recording/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

struct views {
	struct sink sink;
	struct sink *profile;
	struct tasks *tasks;
};

static int show(struct sink *sink, const struct event *event)
{
	struct views *views = container_of(sink, struct views, sink);

	tasks__apply(views->tasks, event);
	return views->profile->event(views->profile, event) ?: -tasks__is_full(views->tasks);
}

static void put(int fd, const void *bytes, size_t size)
{
	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
}

static void put_chunk(int fd, uint32_t sequence, const uint8_t *payload, size_t size)
{
	AUTO(free) void *packed = xmalloc(ZSTD_compressBound(size));
	struct chunk_header header = { CHUNK_MARKER, .sequence = sequence, .raw_size = size };

	header.packed_size = ZSTD_compress(packed, ZSTD_compressBound(size), payload, size, -5);
	header.packed_crc = crc32(0, packed, header.packed_size);
	header.crc = crc32(0, (void *)&header, offsetof(struct chunk_header, crc));
	put(fd, &header, sizeof(header));
	put(fd, packed, header.packed_size);
}

static void put_wrapped(int fd, const uint8_t *bytes, size_t size)
{
	struct file_header header = { FORMAT_MAGIC, FORMAT_VERSION };
	const uint8_t *split = memmem(bytes, size, "NEXT", 4);

	header.crc = crc32(0, (void *)&header, offsetof(struct file_header, crc));
	put(fd, &header, sizeof(header));
	put_chunk(fd, 0, bytes, split ? (size_t)(split - bytes) : size);
	if (split)
		put_chunk(fd, 1, split + 4, bytes + size - split - 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct rows rows = { .keys = { { KEY_COMM, KEY_CGROUP, KEY_DSO, KEY_SYM }, 4 },
			     .children = true };
	AUTO(close) int fd = memfd_create("recording", MFD_CLOEXEC);
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;

	if (size >= FORMAT_MAGIC_SIZE && !memcmp(bytes, FORMAT_MAGIC, FORMAT_MAGIC_SIZE))
		put(fd, bytes, size);
	else
		put_wrapped(fd, bytes, size);
	if (lseek(fd, 0, SEEK_SET) || reader__new(fd, "input", "", 0, &reader))
		return 0;
	AUTO(profile__free)
	struct profile *profile =
		profile__new((struct profile_options){ rows.keys }, reader__info(reader), catalog);
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new((struct tasks_options){
		true, true, .gaps = &reader__outcome(reader)->damaged_chunks });
	struct views views = { { show }, &profile->sink, tasks };

	if (!reader__run(reader, catalog, &views.sink)) {
		tasks__finish(tasks);
		profile__finish(profile);
		rows__build(&rows, profile);
	}
	rows__release(&rows);
	return 0;
}
