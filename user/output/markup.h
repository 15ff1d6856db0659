/* What the HTML and SVG writers share: files built into the program, and escaping. */
#pragma once

#include "base/util.h"

/*
 * Defines `name` as the text of a file, by its path in the checkout. The compiler does not report
 * the dependency, so a makefile must.
 */
#define EMBED_TEXT(name, path)                                      \
	__asm__(".pushsection .rodata\n"                            \
		".globl " #name "\n.hidden " #name "\n" #name ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection\n");    \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */

/* At most `limit` characters of any bytes, as text that is safe in an element or an attribute. */
void markup_put(FILE *out, const char *text, size_t limit);
