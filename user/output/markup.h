/* What the HTML and SVG writers share: files built into the program, and escaping. */
#pragma once

#include "base/util.h"

/*
 * Defines `name` as the text of some files, one after another. Each is an EMBEDDED() with its path
 * below this folder. The compiler does not report the dependency, so a makefile must.
 */
#define EMBED_TEXT(name, files)                                           \
	__asm__(".pushsection .rodata\n"                                  \
		".globl " #name "\n.hidden " #name "\n" #name ":\n" files \
		".byte 0\n.popsection\n");                                \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */
#define EMBEDDED(path) ".incbin \"user/output/" path "\"\n"

/* At most `limit` characters of any bytes, as text that is safe in an element or an attribute. */
void markup_put(FILE *out, const char *text, size_t limit);
/*
 * Writes trusted JavaScript modules as one script, by leaving out their `import` statements and the
 * word `export`. So each must follow those that it imports, and no two may declare the same name.
 */
void markup_put_modules(FILE *out, const char *modules);
