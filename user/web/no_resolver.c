/*
 * libevent can look up names, which we never ask of it. In a static binary, the C library's
 * functions for that would load the machine's own shared libraries, so these take their place.
 */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		struct addrinfo **found)
{
	return EAI_FAIL;
}

void freeaddrinfo(struct addrinfo *found)
{
}

struct servent *getservbyname(const char *name, const char *protocol)
{
	return NULL;
}

struct protoent *getprotobynumber(int number)
{
	return NULL;
}

/* libevent spells each peer's address with this, in numbers. */
int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
		char *service, socklen_t service_size, int flags)
{
	const struct sockaddr_in *peer = (const void *)address;

	if (address->sa_family != AF_INET || !inet_ntop(AF_INET, &peer->sin_addr, host, host_size))
		return EAI_FAMILY;
	snprintf(service, service_size, "%u", ntohs(peer->sin_port));
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
