#include "jit/moved_text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "object/image.h"
#include "system/io.h"

const struct mapping *text_copy__suspect(struct text_copy *copy, const struct space *space,
					 const struct mapping *anonymous)
{
	const uint64_t neighbours[] = { anonymous->start - 1, anonymous->end };

	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
		const struct mapping *kept =
			space__overlap(space, neighbours[i], neighbours[i] + 1);
		const struct image *image = kept ? mapping__image(kept) : NULL;
		uint64_t file_off = kept ? mapping__file_offset(kept, anonymous->start) : 0;

		if (image && image__has_code_at(image, file_off)) {
			*copy = (struct text_copy){ anonymous->start, anonymous->end, file_off,
						    kept->start, kept->end };
			return kept;
		}
	}
	return NULL;
}

struct comparison {
	int mem_fd;
	uint64_t address;
};

static int compare_piece(void *context, const void *bytes, size_t size)
{
	struct comparison *comparison = context;
	AUTO(free) void *own = xmalloc(size);

	if (pread(comparison->mem_fd, own, size, (off_t)comparison->address) != (ssize_t)size ||
	    memcmp(own, bytes, size))
		return -ESTALE;
	comparison->address += size;
	return 0;
}

void text_copy__compare(struct text_copy *copy, int proc_fd)
{
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, copy->kept_start,
		 copy->kept_end);
	AUTO(close) int handle = openat(proc_fd, name, O_PATH | O_CLOEXEC);
	AUTO(close) int fd = reopen_regular(handle);
	AUTO(close) int mem_fd = openat(proc_fd, "mem", O_RDONLY | O_CLOEXEC);

	copy->is_equal =
		fd >= 0 && !read_range(fd, copy->file_off, copy->end - copy->start, compare_piece,
				       &(struct comparison){ mem_fd, copy->start });
}

const struct text_copy *text_copies__find(const struct text_copies *copies,
					  const struct text_copy *wanted)
{
	vec_for_each(copy, copies)
		if (!memcmp(copy, wanted, offsetof(struct text_copy, kept_start)))
			return copy;
	return NULL;
}
