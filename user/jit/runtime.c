#include "jit/runtime.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/log.h"
#include "object/binary.h"

/* Sources are sought again after an eighth of the time so far, and at least this often. */
#define MAX_SEARCH_INTERVAL_NS NS_PER_SEC

void runtime__init(struct runtime *runtime, uint64_t first_ns)
{
	*runtime = (struct runtime){ .map = { LOG_PERF_MAP, -1 },
				     .dump = { LOG_JITDUMP, -1 },
				     .first_ns = first_ns };
}

void runtime__release(struct runtime *runtime)
{
	code_log__close(&runtime->map);
	code_log__close(&runtime->dump);
	jvm_code__clear(&runtime->jvm);
}

size_t runtime__memory(const struct runtime *runtime)
{
	return sizeof(*runtime) + code_table__memory(&runtime->map.table) +
	       code_table__memory(&runtime->dump.table) +
	       runtime->jvm.blobs.capacity * (sizeof(struct known_blob) + 128);
}

static void note_jvm(struct runtime *runtime, const struct mapping *mapping)
{
	struct binary *binary = mapping->file->binary;
	enum miss why;
	struct image *image = binary ? binary->ops->load(binary, &why) : NULL;
	uint64_t fields, types, base = mapping->start - mapping->offset;

	if (image && image__find_landmark(image, LANDMARK_HOTSPOT_FIELDS, &fields) &&
	    image__find_landmark(image, LANDMARK_HOTSPOT_TYPES, &types))
		runtime->jvm_tables = (struct jvm_tables){ base + fields, base + types };
}

static void note_mapping(const struct mapping *mapping, void *context)
{
	const char *name = strrchr(mapping->file->path, '/') ?: "";
	struct runtime *runtime = context;

	if (!strcmp(name, "/libjvm.so") && !runtime->jvm_tables.fields) {
		note_jvm(runtime, mapping);
	} else if (!strncmp(name, "/jit-", 5) && !fnmatch("/jit-[0-9]*.dump", name, 0)) {
		runtime->dump_start = mapping->start;
		runtime->dump_end = mapping->end;
	}
}

static bool needs_jvm_read(struct runtime *runtime, uint64_t address, uint64_t time_ns)
{
	struct jvm_code *known = &runtime->jvm;
	struct jit_code code;

	return known->jvm && !known->has_gone && jvm__holds(known->jvm, address) &&
	       !jvm_code__find(known, address, time_ns, &code) &&
	       monotonic_ns() - time_ns < JVM_MAX_DELAY_NS;
}

bool runtime__prepare(struct runtime *runtime, const struct sighting *sighting,
		      const struct space *space, uint64_t address)
{
	uint64_t time_ns = sighting->time_ns;
	bool has_log = runtime->map.fd >= 0 || runtime->dump.fd >= 0;

	runtime->sighting = *sighting;
	runtime->address = address;
	runtime->should_search = time_ns >= runtime->search_due_ns;
	if (runtime->should_search)
		space__for_each(space, note_mapping, runtime);
	return runtime->should_search || (has_log && runtime->read_ns < time_ns) ||
	       needs_jvm_read(runtime, address, time_ns);
}

static void search(struct runtime *runtime)
{
	uint64_t now = monotonic_ns();
	struct jit_process process;

	runtime->search_due_ns =
		now + min_u64((now - runtime->first_ns) / 8, MAX_SEARCH_INTERVAL_NS);
	if (!jit_process__open(&process, &runtime->sighting))
		return;
	if (runtime->jvm_tables.fields && !runtime->jvm.jvm)
		runtime->jvm.jvm = jvm__new(openat(process.proc_fd, "mem", O_RDONLY | O_CLOEXEC),
					    runtime->jvm_tables);
	if (!runtime->jvm.jvm && (runtime->map.fd < 0 || runtime->map.is_deleted))
		jit_process__open_perf_map(&process, &runtime->map);
	if (runtime->dump_end && runtime->dump.fd < 0)
		jit_process__open_jitdump(&process, runtime->dump_start, runtime->dump_end,
					  &runtime->dump);
	jit_process__close(&process);
}

static void read_log(struct code_log *log, int32_t pid)
{
	if (log->is_refused)
		return;
	code_log__read(log);
	/* A forked child maps its parent's jitdump, and is refused by the header. */
	if (log->is_refused && log->bytes_read > CODE_LOG_BUFFER)
		log_warning("the %s of process %d is too large or damaged; "
			    "its JIT code has no names from here on",
			    log->format == LOG_JITDUMP ? "jitdump" : "perf map", pid);
}

void runtime__read(struct runtime *runtime)
{
	uint64_t now = monotonic_ns(), time_ns = runtime->sighting.time_ns;

	read_log(&runtime->map, runtime->sighting.pid);
	/* A map that has been deleted may have a successor. */
	if (runtime->should_search || runtime->map.is_deleted) {
		search(runtime);
		read_log(&runtime->map, runtime->sighting.pid);
	}
	read_log(&runtime->dump, runtime->sighting.pid);
	runtime->read_ns = now;
	if (needs_jvm_read(runtime, runtime->address, time_ns))
		jvm_code__read(&runtime->jvm, runtime->address, time_ns);
}

bool runtime__find(struct runtime *runtime, uint64_t address, uint64_t time_ns,
		   struct jit_code *code)
{
	return jvm_code__find(&runtime->jvm, address, time_ns, code) ||
	       code_log__find(&runtime->dump, address, time_ns, code) ||
	       code_log__find(&runtime->map, address, time_ns, code);
}
