/*
 * Following a path that root is about to write to. Once it has passed a link that another user
 * controls, the rest is followed with that user's rights, and must end where they could write.
 * Nothing here gives a message.
 */
#pragma once

#include <errno.h>
#include <sys/stat.h>

#include "system/invoker.h"

/* Causes that strerror has no words for. */
enum {
	ERR_STEERED = EXDEV, /* a user's link leads where that user cannot write */
	ERR_FOREIGN = EOWNERDEAD, /* another user may have put it there to receive our output */
	ERR_IN_USE = ETXTBSY, /* another recorder is writing it */
};

const char *out_path__explain(int err);

struct out_path {
	int folder; /* a handle */
	char *name; /* the last part, which need not exist */
	struct invoker steerer; /* who controls a link on the way; no account if nobody does */
};

int out_path__find(const char *path, struct out_path **out);
void out_path__free(struct out_path *path);
DEFINE_AUTO(out_path__free, struct out_path)

/*
 * A descriptor for writing, if the name is or leads to a device, a pipe or one of our own
 * descriptors. -ENOENT if it does not, so that a file is to be made under this name.
 */
int out_path__open_stream(const struct out_path *path);
/* 0 if a new file may take the name, from `earlier` if that is not NULL. */
int out_path__check_file(const struct out_path *path, const struct stat *earlier);
/* A descriptor of a folder to write in, which is made, with its parents, if it is missing. */
int out_path__make_folder(const char *path);
