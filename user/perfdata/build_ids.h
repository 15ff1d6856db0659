/* The build-ids that a file's header lists, by path. */
#pragma once

#include "base/intern.h"
#include "event/catalog.h"
#include "perfdata/format.h"

/* Zeroed is empty. */
struct build_ids {
	struct strings keys;
	VEC(struct listed_id) entries;
};

/* Takes one entry, in either layout. False if it is malformed. */
bool build_ids__add(struct build_ids *ids, const struct perf_record *record);
/* These give size 0 if none is listed, or if several differ. */
struct build_id build_ids__of_file(struct build_ids *ids, const char *path);
/* `module` is a name from module_name, or NULL for the kernel. */
struct build_id build_ids__of_kernel(struct build_ids *ids, const char *module, bool guest,
				     int32_t guest_pid);
void build_ids__release(struct build_ids *ids);

/* `[snd_hda]` for that or for `/lib/modules/.../snd-hda.ko.xz`; else NULL. The caller frees it. */
char *module_name(const char *path);
