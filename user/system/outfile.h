/*
 * Where a command's result goes. A file is written as a draft and takes its name only when it is
 * published, so a failure leaves the earlier one alone. A new file belongs to whoever ran sudo; one
 * that replaces another keeps that one's owner. A link to a file is replaced, never followed.
 * `-` is standard output; devices, pipes and links to them are written to as they are.
 */
#pragma once

#include "base/util.h"

struct outfile_options {
	bool is_private; /* mode 0600 */
	bool keeps_old; /* the earlier FILE becomes FILE.old */
	/* It is published while it still grows; at once, if there is no earlier file to lose. */
	bool grows;
	/* For others to collect: mode 0644, only a regular file, and failures give no message. */
	bool is_metrics;
};

struct outfile;

int outfile__open(const char *path, struct outfile_options options, struct outfile **out);
/* A new draft that will take the place of a published file. -ESPIPE, silently, for a stream. */
int outfile__revise(const struct outfile *file, struct outfile **out);
/* Discards a file that was not published. */
void outfile__free(struct outfile *file);
DEFINE_AUTO(outfile__free, struct outfile)

/* Write through one of these two only. */
int outfile__fd(const struct outfile *file);
FILE *outfile__stream(struct outfile *file);
/* It changes in publishing if another recorder has taken the name meanwhile. */
const char *outfile__path(const struct outfile *file);
bool outfile__is_stream(const struct outfile *file);
/* Whether publishing would push an earlier file away. */
bool outfile__displaces(const struct outfile *file);
/* Gives the file mode 0600, also one that the shell has just made for standard output. */
void outfile__make_private(struct outfile *file);
/* Checks that every write so far succeeded, and gives the file its name if it has none yet. */
int outfile__publish(struct outfile *file);

/* Gives a new file to whoever ran sudo. False and errno on failure. */
bool give_to_invoker(int fd);
