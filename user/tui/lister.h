/* Lists annotations in another thread, since reading their files may take long, or for ever. */
#pragma once

#include "annotation/listing.h"

struct lister;

/* With a NULL `finder`, files are looked for on this machine. */
struct lister *lister__new(struct finder *finder, struct source_search sources,
			   struct listing_options options);
/* False if its thread is still reading: then the finder must be left allocated. */
bool lister__free(struct lister *lister);

/* Takes over the annotation, in place of any that is still waiting. `tag` comes back with it. */
void lister__submit(struct lister *lister, struct annotation *annotation, uint64_t tag);
/* Hands over the latest that is finished, or NULL. */
struct annotation *lister__take(struct lister *lister, uint64_t *tag);
/* Whether there is, or will be, something to take. */
bool lister__is_busy(struct lister *lister);
