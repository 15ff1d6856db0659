#include "fleet/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "output/memory_file.h"

#define MAX_SECRET 8192
/* Blotting out a header's value of `1` would only spoil the message. */
#define SHORTEST_HEADER_SECRET 4

static char *base64(const char *text)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t length = strlen(text);
	char *encoded = xcalloc(length / 3 + 2, 4), *out = encoded;

	for (size_t at = 0; at < length; at += 3) {
		size_t taken = min_u64(3, length - at);
		uint32_t bits = 0;

		for (size_t i = 0; i < taken; i++)
			bits |= (uint32_t)(uint8_t)text[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			*out++ = i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=';
	}
	return encoded;
}

/* NULL, or what is wrong with it. */
static const char *set_secret(struct credentials *credentials, const char *text, size_t length)
{
	if (length > MAX_SECRET)
		return "it is longer than " STRINGIFY(MAX_SECRET) " bytes";
	size_t mark = bom_length(text, length);

	text += mark;
	length -= mark;
	while (length && (text[length - 1] == '\n' || text[length - 1] == '\r'))
		length--;
	if (!length)
		return "it is empty";
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ')
			return "it must be one line, without control characters";
	free(credentials->secret);
	free(credentials->encoded);
	credentials->secret = xstrndup(text, length);
	if (credentials->user) {
		AUTO(free) char *pair = xasprintf("%s:%s", credentials->user, credentials->secret);

		credentials->encoded = base64(pair);
	} else {
		credentials->encoded = xstrdup(credentials->secret);
	}
	return NULL;
}

static const char *read_secret(struct credentials *credentials, const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char text[MAX_SECRET + 1];
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "it is not a regular file";
	ssize_t length = read(fd, text, sizeof(text));

	return length < 0 ? strerror(errno) : set_secret(credentials, text, length);
}

static char *take_variable(const char *name)
{
	char *value = getenv(name);
	char *copy = value && *value ? xstrdup(value) : NULL;

	/* The original bytes are what /proc/PID/environ shows. */
	if (value)
		explicit_bzero(value, strlen(value));
	unsetenv(name);
	return copy;
}

int credentials__load(struct credentials *credentials)
{
	AUTO(free) char *token = take_variable(TOKEN_VARIABLE);
	AUTO(free) char *password = take_variable(PASSWORD_VARIABLE);
	const char *path = credentials->password_file ?: credentials->token_file;
	const char *given = credentials->user ? password : token;
	const char *variable = credentials->user ? PASSWORD_VARIABLE : TOKEN_VARIABLE;

	if (!path && !given && credentials->user)
		return log_fail(-EINVAL, "--push-user needs --push-password-file, or %s", variable);
	if (!path && !given && password)
		return log_fail(-EINVAL, "%s needs --push-user", PASSWORD_VARIABLE);
	if (!path && !given)
		return 0;
	const char *fault = path ? read_secret(credentials, path)
				 : set_secret(credentials, given, strlen(given));

	/* Not the path: someone may have put the secret itself there. */
	if (fault)
		return log_fail(-EINVAL, "cannot use the secret in %s: %s",
				!path		    ? variable
				: credentials->user ? "--push-password-file"
						    : "--push-token-file",
				fault);
	return 0;
}

void credentials__refresh(struct credentials *credentials)
{
	const char *path = credentials->password_file ?: credentials->token_file;
	const char *fault = path ? read_secret(credentials, path) : NULL;

	if (fault)
		log_debug("keeping the earlier secret, since %s cannot be used: %s", path, fault);
}

void credentials__release(struct credentials *credentials)
{
	free(MOVE(credentials->secret));
	free(MOVE(credentials->encoded));
	pairs__release(&credentials->headers);
}

bool credentials__authorize(const struct credentials *credentials)
{
	vec_for_each(header, &credentials->headers)
		if (!strcasecmp(header->name, "Authorization"))
			return true;
	return credentials->secret;
}

/* Only the protocol may say what the body is, and a flag comes before a variable. */
static bool is_ours(const struct credentials *credentials, const char *header)
{
	return !strncasecmp(header, "Content-", strlen("Content-")) ||
	       (credentials->secret && !strcasecmp(header, "Authorization"));
}

char *credentials__headers(const struct credentials *credentials)
{
	struct memory_file headers;

	memory_file__open(&headers);
	if (credentials->secret)
		fprintf(headers.stream, "Authorization: %s %s\n",
			credentials->user ? "Basic" : "Bearer", credentials->encoded);
	vec_for_each(header, &credentials->headers)
		if (*header->value && !is_ours(credentials, header->name))
			fprintf(headers.stream, "%s: %s\n", header->name, header->value);
	return memory_file__close(&headers);
}

static void blot_out(char *text, const char *secret)
{
	for (char *at = text; (at = strstr(at, secret)); at += strlen(secret))
		memset(at, '*', strlen(secret));
}

void credentials__redact(const struct credentials *credentials, char *text)
{
	if (credentials->secret) {
		blot_out(text, credentials->encoded);
		blot_out(text, credentials->secret);
	}
	vec_for_each(header, &credentials->headers) {
		const char *after_scheme = strchr(header->value, ' ');

		if (strlen(header->value) >= SHORTEST_HEADER_SECRET)
			blot_out(text, header->value);
		if (after_scheme && strlen(after_scheme + 1) >= SHORTEST_HEADER_SECRET)
			blot_out(text, after_scheme + 1);
	}
}
