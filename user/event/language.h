/* The languages whose own functions are frames. Each has one object, of kind DSO_LANGUAGE. */
#pragma once

#include <stdint.h>

/* html/looks.js knows these numbers. */
enum language {
	LANGUAGE_NONE,
	LANGUAGE_JAVA,
	LANGUAGE_PYTHON,
	LANGUAGE_PHP,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_RUBY,
	LANGUAGE_COUNT
};

/* Such as `[python]`. */
const char *language__object(enum language language);
enum language language__of_object(const char *object);

/* A function has no address, so its symbol's start tells it from others of its name. */
uint64_t language_start(const char *file, uint32_t first_line);
uint32_t language_start__line(uint64_t start);
