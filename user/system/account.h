/* Users, from /etc/passwd and /etc/group alone: a static binary cannot load NSS modules. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct account {
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
	char *name, *home; /* NULL for a number that /etc/passwd does not list */
};

/* By name, UID or UID:GID. Reports its failures. */
int account__find(const char *user, struct account **out);
void account__free(struct account *account);
DEFINE_AUTO(account__free, struct account)

/* Gives up this process's rights for good, and sets HOME, USER and LOGNAME. No message. */
int account__become(const struct account *account);

/* The user who ran sudo, if that is how this process came to be root. */
bool sudo_user(uid_t *uid, gid_t *gid);
