#include "base/near_words.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define MAX_LENGTH 95

/* How many characters must be added, removed or replaced. */
static size_t distance(const char *a, const char *b, size_t b_length)
{
	size_t row[MAX_LENGTH + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			size_t least = min_u64(diagonal + (*a != b[j - 1]),
					       min_u64(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = least;
		}
	}
	return row[b_length];
}

void near_words__offer(struct near_words *words, const char *candidate)
{
	size_t length = strlen(candidate), limit = 1 + strlen(words->word) / 4, at = words->count;

	if (length > MAX_LENGTH)
		return;
	size_t far = distance(words->word, candidate, length);

	if (far > limit && !strstr(candidate, words->word))
		return;
	for (size_t i = 0; i < words->count; i++)
		if (!strcmp(words->best[i].text, candidate))
			return;
	words->count += words->count < ARRAY_SIZE(words->best);
	for (; at && words->best[at - 1].distance > far; at--)
		if (at < words->count)
			words->best[at] = words->best[at - 1];
	if (at == words->count)
		return;
	memcpy(words->best[at].text, candidate, length + 1);
	text_sanitize(words->best[at].text);
	words->best[at].distance = far;
}

char *near_words__hint(const struct near_words *words, const char *prefix)
{
	char *hint = xstrdup("");

	for (size_t i = 0; i < words->count; i++) {
		AUTO(free) char *earlier = hint;

		hint = xasprintf("%s%s%s%s%s", earlier, i ? ", " : "; did you mean ", prefix,
				 words->best[i].text, i + 1 == words->count ? "?" : "");
	}
	return hint;
}
