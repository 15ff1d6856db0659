/* The lives of a recording's processes, for the page's timeline. */
#pragma once

#include "model/tasks.h"
#include "output/json.h"

/*
 * An array by id, from 1, with times that count from `start_ns`. It has the processes with samples
 * and their ancestors; with `unsampled`, and unless they are too many, also those that were seen to
 * start or change. The others are null.
 */
void html_processes__write(struct json *json, const char *key, const struct tasks *tasks,
			   uint64_t start_ns, bool unsampled);
