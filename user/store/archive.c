#include "store/archive.h"

#include "store/archive_format.h"
#include "store/archive_reader.h"
#include "store/unpack.h"

bool archive__recognises(const struct opened_file *file)
{
	/* A browser may have taken the gzip off one of ours. */
	return is_compressed(file->head, file->head_size) ||
	       !memcmp(file->head, ARCHIVE_TOP, sizeof(file->head));
}

int archive__open(const struct opened_file *file, struct finder *finder)
{
	struct archive_reader *reader = archive_reader__new(file);

	finder__add_archive(finder, reader);
	return archive_reader__recording(reader);
}
