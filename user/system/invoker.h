/* The user who started us: whoever ran sudo, or else ourselves. */
#pragma once

#include "system/account.h"

struct invoker {
	struct account *account; /* NULL if it is ourselves */
	char *home; /* NULL if unknown */
};

struct invoker *invoker__new(void);
void invoker__free(struct invoker *invoker);
DEFINE_AUTO(invoker__free, struct invoker)

struct saved_rights {
	bool refused; /* the invoker's could not be taken: touch nothing of theirs */
	gid_t gid;
	int group_count;
	gid_t *groups; /* NULL if nothing was changed */
};

/*
 * `AUTO(invoker__leave) struct saved_rights rights = invoker__enter(invoker);` gives this thread
 * alone the invoker's rights, and no others, to the end of the scope. It may nest.
 */
struct saved_rights invoker__enter(const struct invoker *invoker);
void invoker__leave_auto(struct saved_rights *rights);
