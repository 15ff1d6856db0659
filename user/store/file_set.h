/* Files kept under their build-ids, in the cache or in an archive, and the choice among them. */
#pragma once

#include "base/vec.h"
#include "store/search.h"

/* The names of these are stored. */
enum role {
	ROLE_BINARY,
	ROLE_DEBUG,
	ROLE_KALLSYMS,
	ROLE_MAPPED, /* a binary that `record` saved: any user of the machine may have made it */
	ROLE_COUNT
};

const char *role__name(enum role role);
/* ROLE_COUNT for any other text. */
enum role role__parse(const char *text, size_t length);

#define STORED_NAME_MAX 80

struct stored_file {
	struct build_id id;
	enum role role;
	struct build_id_text sha256;
	char name[STORED_NAME_MAX + 1]; /* for people; safe as part of a file's name */
	uint64_t size;
	uint64_t used_ns; /* since 1970 */
	int fd; /* or -1 */
};

/* Sets `name` from the last part of a path. */
void stored_file__name(struct stored_file *file, const char *path);
/*
 * Sets `id` and `role` from the ELF file at `fd`. A debug file without a build-id keeps the id that
 * it has, if any: -ENODATA if not. No message.
 */
int stored_file__identify(struct stored_file *file);
/* Sets `sha256` and `size` from the file at `fd`. No message. */
int stored_file__hash(struct stored_file *file);
/* Whether both are the same contents, kept for the same purpose. */
bool stored_file__equals(const struct stored_file *a, const struct stored_file *b);

/* Embed this. */
struct file_set {
	VEC(struct stored_file) files; /* the preferred come first */
	/* A new descriptor, or a negative errno. */
	int (*open)(struct file_set *set, const struct stored_file *file);
	const char *description; /* for messages */
};

/* Offers the files of this role that have the wanted build-id, and no rival. */
void file_set__offer(struct file_set *set, enum role role, struct search *search);
