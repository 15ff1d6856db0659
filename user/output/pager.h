/* Standard output for a person: on a terminal it has a width and colours, and long text is paged.
 */
#pragma once

#include "output/screen.h"

struct pager {
	struct screen screen; /* write here */
	int height;
};

void pager__start(struct pager *pager, bool may_page);
/* Shows what was held back, and waits for the reader. Write errors are left in stdout. */
void pager__finish(struct pager *pager);
