/* Who the agent is to the server. A secret comes from a file or the environment. */
#pragma once

#include "base/util.h"

#define TOKEN_VARIABLE "TRUESTACK_PUSH_TOKEN"
#define PASSWORD_VARIABLE "TRUESTACK_PUSH_PASSWORD"

/* Each may be NULL. */
struct credentials {
	const char *user, *password_file, *token_file;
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

/* The Authorization header with its newline, or "". The caller frees it. */
char *credentials__header(const struct credentials *credentials);
/* Overwrites the secret wherever a server has echoed it. */
void credentials__redact(const struct credentials *credentials, char *text);
