/* `perf record --threads` writes a folder: `data` with the header, and `data.0`, `data.1` and on.
 */
#pragma once

#include "perfdata/attrs.h"
#include "perfdata/records.h"

struct folder;

/* `main` holds the records of the file at `path`. It and `attrs` must outlive the folder. */
int folder__open(const char *path, struct records *main, const struct attrs *attrs,
		 struct folder **out);
/* Adds the parts' damage to that of `main`, and takes over a failed read's error. */
void folder__close(struct folder *folder);
DEFINE_AUTO(folder__close, struct folder)

/* As records__next, from whichever part has the earliest record. It yields no ends of rounds. */
bool folder__next(struct folder *folder, struct perf_record *record);
