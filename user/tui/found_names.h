/*
 * Names for the unnamed code of a capture, from debug files and the cache, as `report` would find
 * them. Another thread reads those files, so a name appears a snapshot after it was first missed.
 */
#pragma once

#include "profile/names.h"

struct found_names;

struct found_names *found_names__new(void);
void found_names__free(struct found_names *found);
DEFINE_AUTO(found_names__free, struct found_names)

/* Gives `names` what has been found so far, and asks for the rest. */
void found_names__apply(struct found_names *found, struct names *names);
/* Whether that may now give more than it last did. */
bool found_names__may_have_more(struct found_names *found);
