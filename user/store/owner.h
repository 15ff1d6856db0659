/* The user whose caches are used: whoever ran sudo, or else ourselves. */
#pragma once

#include "system/account.h"

struct owner {
	struct account *account; /* NULL if it is ourselves */
	char *home; /* NULL if unknown */
};

struct owner *owner__new(void);
void owner__free(struct owner *owner);
DEFINE_AUTO(owner__free, struct owner)

struct own_rights {
	bool refused; /* the owner's could not be taken: touch nothing of theirs */
	gid_t gid;
	int group_count;
	gid_t *groups; /* NULL if nothing was changed */
};

/*
 * `AUTO(owner__leave) struct own_rights rights = owner__enter(owner);` gives this thread alone the
 * owner's rights, and no others, to the end of the scope. It may nest.
 */
struct own_rights owner__enter(const struct owner *owner);
void owner__leave_auto(struct own_rights *rights);
