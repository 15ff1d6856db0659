#include "perfdata/jit_maps.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "jit/code_log.h"
#include "jit/jit.h"
#include "perfdata/origin.h"
#include "system/io.h"
#include "system/account.h"

/* Anyone can put a file in /tmp, and a perf.data does not say whose a process was. */
static int open_map(int32_t pid)
{
	char path[32];
	struct stat named, opened;
	uid_t invoker = 0;
	gid_t group;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	AUTO(close) int fd = open_regular(AT_FDCWD, path);

	if (fd < 0 || lstat(path, &named) || fstat(fd, &opened) || named.st_ino != opened.st_ino ||
	    named.st_dev != opened.st_dev)
		return -1;
	if (!opened.st_uid || opened.st_uid == geteuid() ||
	    (sudo_user(&invoker, &group) && opened.st_uid == invoker))
		return move_fd(&fd);
	log_warning("%s is another user's, so it is not used; chown it if you trust it", path);
	return -1;
}

static const struct code_table *table_of(struct jit_maps *maps, int32_t pid)
{
	struct code_table *table = u64map__get_pointer(&maps->by_pid, (uint32_t)pid);

	if (table)
		return table;
	bool wanted = maps->memory < JIT_MAX_MEMORY && origin__may_be_this_boot(maps->header);
	struct code_log log = { LOG_PERF_MAP, wanted ? open_map(pid) : -1, pid };

	code_log__read(&log);
	close_auto(&log.fd);
	maps->memory += code_table__memory(&log.table);
	table = xmemdup(&log.table, sizeof(*table));
	u64map__set_pointer(&maps->by_pid, (uint32_t)pid, table);
	return table;
}

static uint32_t name_frame(struct catalog *catalog, const struct code_table *table, uint32_t id)
{
	struct frame frame = catalog__frame(catalog, id);
	struct jit_code code;

	/* Every line is known only to precede the reading, so at time 0 any of them may hold. */
	if (frame.miss != MISS_ANONYMOUS || !code_table__find(table, frame.offset, 0, &code))
		return id;
	return jit_code__frame(&code, frame.offset, catalog);
}

uint32_t jit_maps__name(struct jit_maps *maps, int32_t pid, uint32_t stack)
{
	const struct code_table *table = table_of(maps, pid);
	uint64_t key = (uint64_t)(uint32_t)pid << 32;
	uint32_t named = 0;

	if (!table->ranges.count)
		return stack;
	for (; stack && !(named = u64map__get(&maps->renamed, key | stack));
	     stack = catalog__stack(maps->catalog, stack).callers)
		vec_push(&maps->path, stack);
	while (maps->path.count) {
		stack = maps->path.items[--maps->path.count];
		named = catalog__add_stack(maps->catalog, named,
					   name_frame(maps->catalog, table,
						      catalog__stack(maps->catalog, stack).frame));
		u64map__set(&maps->renamed, key | stack, named);
	}
	return named;
}

void jit_maps__release(struct jit_maps *maps)
{
	u64map_for_each(entry, &maps->by_pid) {
		code_table__clear(entry->pointer);
		free(entry->pointer);
	}
	u64map__clear(&maps->by_pid);
	u64map__clear(&maps->renamed);
	vec_free(&maps->path);
}
