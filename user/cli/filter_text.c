#include "cli/filter_text.h"

#include "cli/usage.h"

int spelled_filter_option(struct filter *filter, char **text, int option, char **argv)
{
	static const struct option spellings[] = { FILTER_LONG_OPTIONS, { 0 } };
	const struct option *spelling = spellings;

	if (filter_option(filter, option, argv))
		return EXIT_USAGE;
	while (spelling->name && spelling->val != option)
		spelling++;
	AUTO(free) char *before = *text;

	*text = xasprintf("%s%s--%s %s", before ?: "", before ? " " : "", spelling->name ?: "",
			  optarg ?: "");
	return 0;
}
