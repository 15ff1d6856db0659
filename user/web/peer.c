#include "web/peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "system/account.h"

/* How /proc/net/tcp6 starts an IPv4 address. */
#define MAPPED_PREFIX "0000000000000000FFFF0000"

struct trusted_users trusted_users__find(void)
{
	AUTO(fclose) FILE *file = fopen("/proc/self/loginuid", "re");
	struct trusted_users users = { geteuid(), geteuid(), geteuid() };
	char text[16];
	uint64_t login;
	gid_t ignored;

	sudo_user(&users.sudo, &ignored);
	if (file && fgets(text, sizeof(text), file) && !parse_u64(text, &login) &&
	    login < UINT32_MAX)
		users.login = login;
	return users;
}

/* Only an open connection counts: one that is closing is listed as root's. */
static bool find_owner(const char *table, const char *prefix, const struct sockaddr_in *from,
		       const struct sockaddr_in *to, uint64_t *uid)
{
	AUTO(fclose) FILE *file = fopen(table, "re");
	AUTO(free)
	char *wanted = xasprintf(": %s%08X:%04X %s%08X:%04X %02X ", prefix, from->sin_addr.s_addr,
				 ntohs(from->sin_port), prefix, to->sin_addr.s_addr,
				 ntohs(to->sin_port), TCP_ESTABLISHED);
	char line[512], owner[16];

	while (file && fgets(line, sizeof(line), file)) {
		const char *found = strstr(line, wanted);

		/* The queues, the timer and the retransmissions come before the user. */
		if (found)
			return sscanf(found + strlen(wanted), "%*s %*s %*s %15s", owner) == 1 &&
			       !parse_u64(owner, uid);
	}
	return false;
}

bool trusted_users__own_peer(const struct trusted_users *users, int fd)
{
	struct sockaddr_in own = { 0 }, peer = { 0 };
	uint64_t uid;

	if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }) ||
	    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }))
		return false;
	/* A table that changes while it is read may skip a row. */
	for (int tries = 0; tries < 3; tries++)
		if (find_owner("/proc/self/net/tcp", "", &peer, &own, &uid) ||
		    find_owner("/proc/self/net/tcp6", MAPPED_PREFIX, &peer, &own, &uid))
			return !uid || uid == users->own || uid == users->sudo ||
			       uid == users->login;
	return false;
}
