#include "event/language.h"

#include <string.h>

#include "base/hash.h"

#define FILE_BITS 24

static const char *const objects[LANGUAGE_COUNT] = { "",      "[java]",	      "[python]",
						     "[php]", "[javascript]", "[ruby]" };

const char *language__object(enum language language)
{
	return objects[language];
}

enum language language__of_object(const char *object)
{
	enum language language = LANGUAGE_COUNT - 1;

	while (language && strcmp(objects[language], object))
		language--;
	return language;
}

uint64_t language_start(const char *file, uint32_t first_line)
{
	return (uint64_t)first_line << FILE_BITS |
	       hash_bytes(file, strlen(file)) % (1U << FILE_BITS);
}

uint32_t language_start__line(uint64_t start)
{
	return start >> FILE_BITS;
}
