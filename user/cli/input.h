/* The files behind `-i`, as one stream. Content decides how each is read. Failures are reported. */
#pragma once

#include "cli/input_options.h"

struct input;

/* A path of `-` is standard input. `options` must outlive the input. */
int input__open(const struct input_options *options, struct input **out);
void input__free(struct input *input);
DEFINE_AUTO(input__free, struct input)

/* Lives as long as the input. */
const struct source_info *input__info(const struct input *input);
/* Delivers every event, once. Ids in `catalog` stay valid to the end. */
int input__run(struct input *input, struct catalog *catalog, struct sink *sink);
/* Complete after input__run. */
const struct read_outcome *input__outcome(const struct input *input);
/* Finds the files that the input refers to. Lives as long as the input. */
struct finder *input__finder(const struct input *input);
