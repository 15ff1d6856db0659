/*
 * Who is at the other end of a local connection. The secret in the address is not enough: any user
 * can read it in the browser's command line.
 */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Root, and: */
struct trusted_users {
	uid_t own, sudo; /* the same if we did not come by sudo */
	uid_t login; /* whose desktop or ssh session this is, also after su */
};

struct trusted_users trusted_users__find(void);
/* Whether one of them holds the other end of this socket, which we accepted on 127.0.0.1. */
bool trusted_users__own_peer(const struct trusted_users *users, int fd);
