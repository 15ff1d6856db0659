#include "profile/tree_style.h"

#include <string.h>

#include "base/text.h"

enum aspect {
	ASPECT_SHAPE,
	ASPECT_START,
	ASPECT_KEY,
	ASPECT_VALUE, /* a share and an amount are always both shown */
};

/* In the order in which perf tries them, which decides what a shortened word means. */
static const struct {
	const char *text;
	enum aspect aspect;
	int value;
} words[] = {
	{ "none", ASPECT_SHAPE, SHAPE_NONE },
	{ "graph", ASPECT_SHAPE, SHAPE_GRAPH },
	{ "flat", ASPECT_SHAPE, SHAPE_FLAT },
	{ "fractal", ASPECT_SHAPE, SHAPE_FRACTAL },
	{ "folded", ASPECT_SHAPE, SHAPE_FOLDED },
	{ "caller", ASPECT_START, START_AT_CALLER },
	{ "callee", ASPECT_START, START_AT_CALLEE },
	{ "function", ASPECT_KEY, false },
	{ "address", ASPECT_KEY, true },
	{ "srcline", ASPECT_KEY, true },
	{ "percent", ASPECT_VALUE },
	{ "period", ASPECT_VALUE },
	{ "count", ASPECT_VALUE },
};

static bool take_word(struct tree_style *style, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strncmp(word, words[i].text, strlen(word)) != 0)
			continue;
		if (words[i].aspect == ASPECT_SHAPE)
			style->shape = words[i].value;
		else if (words[i].aspect == ASPECT_START)
			style->start = words[i].value;
		else if (words[i].aspect == ASPECT_KEY)
			style->by_line = words[i].value;
		return true;
	}
	return false;
}

static bool take_number(struct tree_style *style, const char *word, int earlier)
{
	uint64_t limit;

	if (!earlier) {
		style->has_min_percent = true;
		return !parse_share(word, &style->min_percent);
	}
	if (earlier > 1 || parse_u64(word, &limit) || limit > UINT32_MAX)
		return false;
	style->max_branches = limit;
	return true;
}

bool tree_style__parse(struct tree_style *style, const char *list)
{
	AUTO(free) char *copy = xstrdup(list);
	struct tree_style parsed = *style;
	char *rest = NULL;
	int numbers = 0;

	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
		if (!take_word(&parsed, word) && !take_number(&parsed, word, numbers++))
			return false;
	*style = parsed;
	return true;
}
