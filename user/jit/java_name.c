#include "jit/java_name.h"

#include <string.h>

#include "base/util.h"

/* A hidden class, such as a lambda's, has its address after a `+`, which Java shows as `/`. */
static void put_class(FILE *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (!strncmp(name + i, "+0x", 3))
			fputc('/', out);
		else
			fputc(name[i] == '/' ? '.' : name[i], out);
	}
}

/* Returns what follows the type. */
static const char *put_type(FILE *out, const char *at)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",	 "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = strspn(at, "[");

	at += dimensions;
	if (*at == 'L') {
		size_t length = strcspn(++at, ";");

		put_class(out, at, length);
		at += length;
	} else if (*at && strchr(letters, *at)) {
		fputs(names[strchr(letters, *at) - letters], out);
	}
	while (dimensions--)
		fputs("[]", out);
	return *at ? at + 1 : at;
}

char *java_method_name(const char *class_name, const char *method, const char *signature)
{
	const char *result = strrchr(signature, ')');
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	if (result) {
		put_type(out, result + 1);
		fputc(' ', out);
	}
	put_class(out, class_name, strlen(class_name));
	fprintf(out, ".%s(", method);
	for (const char *at = signature + 1; result && at < result;) {
		fputs(at > signature + 1 ? ", " : "", out);
		at = put_type(out, at);
	}
	fputc(')', out);
	if (fclose(out))
		out_of_memory();
	return text;
}
