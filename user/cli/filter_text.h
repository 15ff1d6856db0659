/* Filters as they were typed, for a page that says which apply to it. */
#pragma once

#include "cli/filters.h"

/* As filter_option, and adds the option to `*text`, which starts as NULL. The caller frees it. */
int spelled_filter_option(struct filter *filter, char **text, int option, char **argv);
