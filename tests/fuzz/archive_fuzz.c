/* Reads the input as an archive, then looks up each file in it as a report would. */
#include <sys/mman.h>
#include <unistd.h>

#include "store/archive_reader.h"
#include "system/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void look_up(struct file_set *set, const struct stored_file *file)
{
	struct wanted_file wanted = { file->role == ROLE_KALLSYMS ? WANT_KALLSYMS : WANT_DEBUG,
				      file->name, file->id };
	AUTO(search__free) struct search *search = search__new(&wanted);

	/* The name becomes part of a path in the cache. */
	if (strchr(file->name, '/') || !file->name[0] || file->role >= ROLE_COUNT || !file->id.size)
		abort();
	file_set__offer(set, file->role, search);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(close) int fd = memfd_create("archive", MFD_CLOEXEC);

	if (write_all(fd, bytes, size) || lseek(fd, 0, SEEK_SET))
		abort();
	AUTO(archive_reader__free)
	struct archive_reader *reader = archive_reader__new(&(struct opened_file){ fd, "input" });
	int recording = archive_reader__recording(reader);
	struct file_set *set = archive_reader__files(reader);

	close_auto(&recording);
	vec_for_each(file, &set->files)
		look_up(set, file);
	return 0;
}
