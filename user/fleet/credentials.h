/* Who the agent is to the server. A secret comes from a file or the environment. */
#pragma once

#include "base/pairs.h"

#define TOKEN_VARIABLE "TRUESTACK_PUSH_TOKEN"
#define PASSWORD_VARIABLE "TRUESTACK_PUSH_PASSWORD"

/* Each may be NULL. */
struct credentials {
	const char *user, *password_file, *token_file;
	struct pairs headers; /* owned; the user's own, which may hold secrets too */
	/* Owned, and private to credentials.c. */
	char *secret;
	char *encoded; /* as the header carries it */
};

/*
 * Takes the secret out of the environment, so that no child inherits it, or reads its file. Call it
 * before starting threads. Failures are reported.
 */
int credentials__load(struct credentials *credentials);
/* Reads the file again, since secrets are rotated. On a failure the old secret stays. */
void credentials__refresh(struct credentials *credentials);
void credentials__release(struct credentials *credentials);

/* Whether requests carry an Authorization header. */
bool credentials__authorize(const struct credentials *credentials);
/* Authorization and the user's headers, each with its newline. The caller frees them. */
char *credentials__headers(const struct credentials *credentials);
/* Overwrites the secrets wherever a server has echoed them. */
void credentials__redact(const struct credentials *credentials, char *text);
