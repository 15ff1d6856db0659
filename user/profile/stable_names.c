#include "profile/stable_names.h"

#include <ctype.h>
#include <string.h>

#include "base/util.h"

static bool cut_ending(const char *name, size_t *length, const char *ending)
{
	size_t size = strlen(ending);

	if (*length <= size || memcmp(name + *length - size, ending, size))
		return false;
	*length -= size;
	return true;
}

/* A number alone is not cut: Go tells closures apart by one. */
static bool cut_suffix(const char *name, size_t *length)
{
	static const char *const numbered[] = { ".isra.",   ".constprop.",  ".part.",
						".cold.",   ".lto_priv.",   ".llvm.",
						".__uniq.", ".localalias.", ".specialized." };
	size_t stem = *length;

	while (stem && isdigit((uint8_t)name[stem - 1]))
		stem--;
	if (stem == *length)
		return cut_ending(name, length, ".cold") || cut_ending(name, length, ".localalias");
	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
		if (cut_ending(name, &stem, numbered[i])) {
			*length = stem;
			return true;
		}
	}
	return false;
}

char *stable_function_name(const char *name)
{
	const char *clone = strstr(name, " [clone .");
	size_t length = strlen(name);

	if (clone && strchr(clone, ']'))
		return xasprintf("%.*s%s", (int)(clone - name), name, strchr(clone, ']') + 1);
	while (cut_suffix(name, &length))
		;
	return xstrndup(name, length);
}

static size_t without_version(const char *name, size_t length)
{
	while (length && (isdigit((uint8_t)name[length - 1]) || name[length - 1] == '.'))
		length--;
	return length;
}

char *stable_object_name(const char *name)
{
	size_t length = without_version(name, strlen(name));

	if (isdigit((uint8_t)name[length]) || !cut_ending(name, &length, ".so"))
		return xstrdup(name);
	size_t stem = without_version(name, length);

	/* With a dot in it, so that `ld-linux-x86-64.so.2` keeps its 64. */
	if (memchr(name + stem, '.', length - stem) && cut_ending(name, &stem, "-"))
		length = stem;
	return xasprintf("%.*s.so", (int)length, name);
}
