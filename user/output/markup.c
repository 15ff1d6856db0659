#include "output/markup.h"

#include <string.h>

#include "base/text.h"

void markup_put(FILE *out, const char *text, size_t limit)
{
	AUTO(free) char *safe = xstrdup(text);

	text_sanitize(safe);
	for (const char *at = safe; *at && limit; limit--) {
		uint32_t c = 0;
		size_t length = utf8_decode(at, &c);

		if (c < 0x80 && strchr("<>&\"'", (int)c))
			fprintf(out, "&#%u;", c);
		else if (c == 0xfffe || c == 0xffff) /* XML forbids them */
			fputc('_', out);
		else
			fwrite(at, 1, length, out);
		at += length ?: 1;
	}
}

void markup_put_modules(FILE *out, const char *modules)
{
	static const char import[] = "import ", export[] = "export ";
	bool in_import = false;

	for (const char *line = modules, *end; (end = strchr(line, '\n')); line = end + 1) {
		if (in_import || !strncmp(line, import, strlen(import))) {
			in_import = end[-1] != ';';
			continue;
		}
		if (!strncmp(line, export, strlen(export)))
			line += strlen(export);
		fwrite(line, 1, end + 1 - line, out);
	}
}
