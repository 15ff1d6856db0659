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

static bool cut_number(const char *name, size_t *length, const char *before)
{
	size_t stem = *length;

	while (stem && isdigit((uint8_t)name[stem - 1]))
		stem--;
	if (stem == *length || !cut_ending(name, &stem, before))
		return false;
	*length = stem;
	return true;
}

/* `JS:*parse /app/a.js:12:3` gives `JS:parse a.js`. Before Node 20 the first word varies too. */
static char *stable_v8_name(const char *name)
{
	static const char *const kinds[] = { "JS:", "LazyCompile:", "Function:", "Script:",
					     "Eval:" };
	size_t kind = 0;

	while (kind < ARRAY_SIZE(kinds) && strncmp(name, kinds[kind], strlen(kinds[kind])))
		kind++;
	if (kind == ARRAY_SIZE(kinds))
		return NULL;
	name += strlen(kinds[kind]);
	name += strspn(name, "~^+*'");
	size_t length = strlen(name);

	if (cut_number(name, &length, ":"))
		cut_number(name, &length, ":");
	const char *slash = memchr(name, '/', length);
	const char *space = slash ? memrchr(name, ' ', slash - name) : NULL;
	const char *file = space ? (const char *)memrchr(name, '/', length) + 1 : name;

	return xasprintf("JS:%.*s%.*s", space ? (int)(space + 1 - name) : 0, name,
			 (int)(name + length - file), file);
}

/* `py::parse:/app/a.py` gives `py::parse:a.py`. */
static char *stable_python_name(const char *name)
{
	const char *colon = strncmp(name, "py::", 4) ? NULL : strchr(name + 4, ':');
	const char *slash = colon ? strrchr(colon, '/') : NULL;

	return slash ? xasprintf("%.*s%s", (int)(colon + 1 - name), name, slash + 1) : NULL;
}

/* `A$$Lambda$14/0x0000000800c01000.run()` gives `A$$Lambda.run()`. */
static char *stable_lambda_name(const char *name)
{
	const char *lambda = strstr(name, "$$Lambda");
	const char *rest = lambda ? lambda + strlen("$$Lambda") : NULL;

	return lambda ? xasprintf("%.*s%s", (int)(rest - name), name,
				  rest + strspn(rest, "$/x0123456789abcdef"))
		      : NULL;
}

char *stable_function_name(const char *name)
{
	char *script = stable_v8_name(name) ?: stable_python_name(name) ?: stable_lambda_name(name);

	if (script)
		return script;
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
