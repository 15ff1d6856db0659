/* The places where systems and perf keep files. `root` is as for open_regular. */
#pragma once

#include "store/search.h"

/* The recorded path, and where distributions and debuglinks put debug files. */
void search_root(struct search *search, int root);
/* The running kernel's symbols, and this process's vDSO. */
void search_running_system(struct search *search);
/* perf's build-id cache, such as ~/.debug. */
void search_perf_cache(struct search *search, const char *folder);

bool path_is_kernel(const char *path);
bool path_is_guest_kernel(const char *path);
