#include "tui/quotes.h"

#define MAX_QUOTES 200

void quote_lines(struct table *table, const struct source_search *search,
		 const struct source_info *info, struct strings *texts)
{
	AUTO(source_text__free) struct source_text *source = NULL;
	AUTO(free) char *path = NULL;
	size_t quoted = 0;

	vec_for_each(item, table) {
		if (item->section != SECTION_LINES || quoted++ >= MAX_QUOTES)
			continue;
		const char *colon = strrchr(item->name, ':');
		size_t length = colon - item->name;

		if (!path || strncmp(path, item->name, length) || path[length]) {
			free(path);
			source_text__free(source);
			path = xstrndup(item->name, length);
			source = source_text__open(search, path);
		}
		if (!source || source_text__modified_ns(source) > info->start_realtime_ns)
			continue;
		AUTO(free) char *line = source_text__line(source, strtoul(colon + 1, NULL, 10));

		if (line)
			item->detail =
				strings__text(texts, strings__add(texts, line, strlen(line)));
	}
}
