#include "base/pairs.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_PAIRS 128

void pairs__release(struct pairs *pairs)
{
	vec_for_each(pair, pairs) {
		free(pair->name);
		free(pair->value);
	}
	vec_free(pairs);
}

const char *pairs__find(const struct pairs *pairs, const char *name)
{
	vec_for_each(pair, pairs)
		if (!strcmp(pair->name, name))
			return pair->value;
	return NULL;
}

void pairs__set(struct pairs *pairs, const char *name, const char *value)
{
	char *copy = xstrdup(value);

	vec_for_each(pair, pairs) {
		if (!strcmp(pair->name, name)) {
			free(pair->value);
			pair->value = copy;
			return;
		}
	}
	vec_push(pairs, (struct pair){ xstrdup(name), copy });
}

bool is_plain_text(const char *text)
{
	AUTO(free) char *safe = xstrdup(text);

	text_sanitize(safe);
	return !strcmp(safe, text);
}

/* In place. */
static char *trim(char *text)
{
	for (size_t length = strlen(text); length && isspace((uint8_t)text[length - 1]);)
		text[--length] = 0;
	while (isspace((uint8_t)*text))
		text++;
	return text;
}

/* In place. A % that starts no escape stands for itself. False unless the result is plain text. */
static bool unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		bool is_escape =
			*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);

		*to = is_escape ? (char)strtol((char[]){ from[1], from[2], 0 }, NULL, 16) : *from;
		from += is_escape ? 3 : 1;
		if (!*to)
			return false;
	}
	*to = 0;
	return is_plain_text(text);
}

const char *pairs__parse(struct pairs *pairs, const char *list)
{
	AUTO(free) char *copy = xstrdup(list);

	for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
		char *name = trim(strsep(&value, "="));

		if (!*name && !value)
			continue;
		if (!*name || !value)
			return "it must be like NAME=VALUE,NAME=VALUE, with %2C for a comma in a value";
		value = trim(value);
		if (!unescape(name) || !unescape(value))
			return "it must be UTF-8, without control characters";
		if (pairs->count == MAX_PAIRS)
			return "there is room for " STRINGIFY(MAX_PAIRS) " names";
		pairs__set(pairs, name, value);
	}
	return NULL;
}
