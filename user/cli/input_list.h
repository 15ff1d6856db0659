/* Which files the paths on a command line stand for. */
#pragma once

#include "cli/input_options.h"

struct listed_file {
	char *path;
	struct window window;
	bool is_in_folder; /* then nobody chose it: it is not trusted, and may vanish */
	bool is_regular; /* then it can be opened twice */
	uint64_t modified_ns;
};

struct input_list {
	struct listed_file *items;
	size_t count, capacity;
};

/* Gives at least one file, each once, or reports why not. Release the list either way. */
int input_list__make(struct input_list *list, const struct input_options *options);
void input_list__release(struct input_list *list);

/* A descriptor, or a negative errno without a message. */
int listed_file__open(const struct listed_file *file);
