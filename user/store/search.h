/* One search for one file: places offer candidates, and the search keeps the best that is right. */
#pragma once

#include "store/finder.h"
#include "store/identity.h"

enum fit {
	FIT_NONE,
	FIT_PARTLY, /* of another size, without DWARF, or from another boot */
	FIT_FULLY
};

struct search {
	struct wanted_file wanted;
	/* Of the binary, when its debug file is wanted. */
	struct debuglink debuglink;
	uint64_t text_size;
	bool is_in_a_hurry; /* a file is passed over if it needs unpacking, or a long checksum */
	bool saw_another_build, saw_other_format;
	int refusal; /* why the recorded path could not be opened, if not for its absence */
	/* The best so far. */
	enum fit fit;
	int fd;
	struct identity identity;
};

struct search *search__new(const struct wanted_file *wanted);
void search__free(struct search *search);
DEFINE_AUTO(search__free, struct search)

static inline bool search__is_done(const struct search *search)
{
	return search->fit == FIT_FULLY;
}

/* Takes over `fd`, which may be negative or compressed. */
void search__offer(struct search *search, int fd);
/* Offers the file at a path below `root`, unless the search is done. See open_regular. */
PRINTF_LIKE(3, 4) void search__try(struct search *search, int root, const char *format, ...);
/* Hands over the best descriptor, or gives the error that finder__open promises. */
int search__finish(struct search *search);
