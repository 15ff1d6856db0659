/* cmocka, with the headers that it needs first, and seeded choices for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static inline uint32_t choose(unsigned int *seed, uint32_t choices)
{
	return rand_r(seed) % choices;
}
