#include "perfdata/binaries.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/log.h"
#include "model/space.h"
#include "object/elf_file.h"

#define MAX_IMAGE_MEMORY (4096 * MIB)

/* Without padding. */
struct file_key {
	struct file_clues clues;
	uint32_t path;
	struct build_id build_id;
	uint8_t is_vdso32;
	uint8_t unused[2];
};

struct file {
	struct binary binary;
	struct binaries *binaries;
	struct file_key key;
	struct image *image;
	bool is_borrowed; /* the image is that of another file of the same build */
	enum miss why; /* set once a search has failed */
};

struct binaries {
	struct perf_header *header;
	struct finder *finder;
	struct strings paths;
	struct intern keys;
	VEC(struct file *) files; /* by key */
	struct intern builds;
	VEC(struct image *) images; /* by build */
	size_t memory;
	struct strings missing; /* paths */
};

static enum miss miss_of(int err)
{
	if (err == -ENOENT)
		return MISS_FILE_GONE;
	if (err == -ESTALE)
		return MISS_FILE_CHANGED;
	return err == -ENOEXEC || err == -EFBIG ? MISS_BAD_ELF : MISS_FILE_UNREADABLE;
}

static bool is_at(int fd, const char *path)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !stat(path, &named) && opened.st_dev == named.st_dev &&
	       opened.st_ino == named.st_ino;
}

/* Whoever gives --symfs says that the files below it are the recorded ones. */
static bool is_plausible(const struct file *file, const char *path, int fd)
{
	const struct binaries *binaries = file->binaries;
	bool vouched = finder__options(binaries->finder)->symfs && !is_at(fd, path);

	return origin__runs(binaries->header, fd) &&
	       (vouched || origin__may_be_mapped_file(binaries->header, file->key.clues, fd));
}

/* The vDSO is part of the kernel, so ours is the recorded one if the kernel is. */
static int load_own_vdso(struct file *file, const struct build_id *wanted)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT */
	const struct perf_header *header = file->binaries->header;
	AUTO(image__free) struct image *image = NULL;
	const uint8_t *id;

	if (!vdso || file->key.is_vdso32 ||
	    image__from_memory(vdso, vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr), &image))
		return -ENOENT;
	size_t size = image__build_id(image, &id);

	if (wanted->size ? size < wanted->size || memcmp(id, wanted->bytes, wanted->size)
			 : !header->release || !origin__may_be_this_boot(header))
		return -ENOENT;
	file->image = MOVE(image);
	return 0;
}

static int read_image(struct file *file, const struct wanted_file *wanted)
{
	if (wanted->path[0] == '[' && !load_own_vdso(file, &wanted->build_id))
		return 0;
	if (wanted->path[0] != '/' && !wanted->build_id.size)
		return -ENOENT;
	AUTO(close) int fd = finder__open(file->binaries->finder, wanted);

	if (fd < 0)
		return fd;
	if (!wanted->build_id.size && !is_plausible(file, wanted->path, fd))
		return -ESTALE;
	return image__from_fd(fd, &file->image);
}

/* Every container has its own copy of a library, and one image serves them all. */
static int search(struct file *file, const char *path)
{
	struct binaries *binaries = file->binaries;
	struct wanted_file wanted = { .kind = WANT_BINARY,
				      .path = file->key.is_vdso32 ? "[vdso32]" : path,
				      .build_id = file->key.build_id };

	if (!wanted.build_id.size)
		wanted.build_id = build_ids__of_file(&binaries->header->build_ids, wanted.path);
	file->binary.digest = wanted.build_id;
	uint32_t build = intern__add(&binaries->builds, &wanted.build_id);

	vec_extend(&binaries->images, (size_t)build + 1);
	file->image = binaries->images.items[build];
	file->is_borrowed = file->image;
	if (file->is_borrowed)
		return 0;
	int err = binaries->memory < MAX_IMAGE_MEMORY ? read_image(file, &wanted) : -ENOMEM;

	if (!err)
		binaries->memory += image__memory(file->image);
	if (wanted.build_id.size)
		binaries->images.items[build] = file->image;
	return err;
}

static struct image *load(struct binary *binary, enum miss *why)
{
	struct file *file = container_of(binary, struct file, binary);

	if (!file->image && !file->why) {
		const char *path = strings__text(&file->binaries->paths, file->key.path);
		int err = search(file, path);

		file->why = err ? miss_of(err) : MISS_NONE;
		if (err && !path_is_memory(path))
			strings__add(&file->binaries->missing, path, strlen(path));
	}
	*why = file->why;
	return file->image;
}

struct binary *binaries__get(struct binaries *binaries, const struct mapped_identity *identity)
{
	static const struct binary_ops ops = { .load = load };
	struct file_key key = {
		.clues = identity->clues,
		.path = strings__add(&binaries->paths, identity->path, strlen(identity->path)),
		.build_id = identity->build_id,
		.is_vdso32 = identity->below_4g && !strcmp(identity->path, "[vdso]") &&
			     (!binaries->header->arch || strstr(binaries->header->arch, "64")),
	};
	uint32_t id = intern__add(&binaries->keys, &key);

	if (id == binaries->files.count) {
		struct file file = { .binary = { .ops = &ops, .serial = id + 1ULL },
				     .binaries = binaries,
				     .key = key };

		vec_push(&binaries->files, xmemdup(&file, sizeof(file)));
	}
	return &binaries->files.items[id]->binary;
}

void binaries__summarize(const struct binaries *binaries)
{
	size_t count = binaries->missing.texts.count;

	if (!count)
		return;
	AUTO(free) char *others = xasprintf(" and %zu more", count - 1);

	log_warning(
		"no names for %s%s: the recorded build is not here; use --symfs, or `truestack cache import` with the tarball of `perf archive`",
		strings__text(&binaries->missing, 0), count > 1 ? others : "");
}

struct binaries *binaries__new(struct perf_header *header, struct finder *finder)
{
	struct binaries *binaries = xmalloc(sizeof(*binaries));

	*binaries = (struct binaries){ header, finder, .keys = INTERN_OF(struct file_key),
				       .builds = INTERN_OF(struct build_id) };
	return binaries;
}

void binaries__free(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec_for_each(file, &binaries->files) {
		if (!(*file)->is_borrowed)
			image__free((*file)->image);
		free(*file);
	}
	vec_free(&binaries->files);
	vec_free(&binaries->images);
	intern__clear(&binaries->builds);
	intern__clear(&binaries->keys);
	strings__clear(&binaries->paths);
	strings__clear(&binaries->missing);
	free(binaries);
}
