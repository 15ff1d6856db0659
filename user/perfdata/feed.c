#include "perfdata/feed.h"

#include <errno.h>
#include <unistd.h>

#include "system/io.h"

#define READ_SIZE (256 * KIB)

uint8_t *feed__room(struct feed *feed, size_t size)
{
	if (feed->at && feed->buffer.count + size > feed->buffer.capacity) {
		feed->buffer.count = feed__size(feed);
		memmove(feed->buffer.items, feed__bytes(feed), feed->buffer.count);
		feed->at = 0;
	}
	vec_reserve(&feed->buffer, feed->buffer.count + size);
	return feed->buffer.items + feed->buffer.count;
}

bool feed__refill(struct feed *feed, size_t wanted)
{
	while (feed__size(feed) < wanted) {
		uint64_t from = feed->offset + feed__size(feed);

		if (feed->fd < 0 || feed->error || from >= feed->limit)
			return false;
		size_t size = min_u64(READ_SIZE, feed->limit - from);
		uint8_t *room = feed__room(feed, size);
		ssize_t got = feed->seekable ? pread(feed->fd, room, size, from)
					     : read(feed->fd, room, size);

		if (got > 0)
			feed->buffer.count += got;
		else if (!got)
			feed->limit = from;
		else if (errno != EINTR)
			feed->error = -errno;
	}
	return true;
}

bool feed__skip(struct feed *feed, uint64_t size)
{
	if (feed->seekable && size > feed__size(feed)) {
		uint64_t step = min_u64(size, feed->limit - feed->offset);

		feed->offset += step;
		feed->at = feed->buffer.count = 0;
		return step == size;
	}
	while (size && feed__want(feed, 1)) {
		size_t step = min_u64(size, feed__size(feed));

		feed__drop(feed, step);
		size -= step;
	}
	return !size;
}

int feed__spool(struct feed *feed)
{
	AUTO(close) int fd = scratch_file();
	int err = fd < 0 ? fd : 0;

	while (!err && feed__want(feed, 1)) {
		err = write_all(fd, feed__bytes(feed), feed__size(feed));
		feed__drop(feed, feed__size(feed));
	}
	return err ?: feed->error ?: move_fd(&fd);
}

void feed__release(struct feed *feed)
{
	vec_free(&feed->buffer);
}
