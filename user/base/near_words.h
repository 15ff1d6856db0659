/* Collects the few candidates that look most like a mistyped word. */
#pragma once

#include "base/util.h"

/* Start with `{ word }`. */
struct near_words {
	const char *word;
	struct {
		char text[96];
		size_t distance;
	} best[4];
	size_t count;
};

void near_words__offer(struct near_words *words, const char *candidate);
/* `; did you mean A, B?`, each after `prefix`, or "". The caller frees it. */
char *near_words__hint(const struct near_words *words, const char *prefix);
