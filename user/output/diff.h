/* The formats of `truestack diff`. Write errors are left in the stream. */
#pragma once

#include "output/json.h"
#include "profile/comparison.h"

/* Without `all_rows`, only the largest of the changes that are within noise. */
void diff_as_text(FILE *out, const struct comparison *comparison, bool all_rows);
void diff_as_json(FILE *out, const struct comparison *comparison);
void diff_as_html(FILE *out, const struct comparison *comparison);

/* The object that diff_as_json prints. */
void diff_put_json(struct json *json, const char *key, const struct comparison *comparison);
/* Logs the changes that pass the threshold. */
void diff_log_failures(const struct comparison *comparison);
