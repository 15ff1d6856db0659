/* Writers of an annotation. Write errors are left in the stream. */
#pragma once

#include "annotation/annotation.h"
#include "output/screen.h"

/* See listing_rows__build for `min_percent`. */
void annotation__write_text(const struct annotation *annotation, struct screen *screen,
			    double min_percent);
void annotation__write_json(const struct annotation *annotation, FILE *out);
