#include "jit/sources.h"

#include <fcntl.h>
#include <unistd.h>
#include <fnmatch.h>

#include "base/log.h"
#include "object/binary.h"

#define MAX_COPIES 64
/* Sources are sought again after an eighth of the time so far, and at least this often. */
#define MAX_SEARCH_INTERVAL_NS NS_PER_SEC

void jit_sources__init(struct jit_sources *sources, uint64_t first_ns)
{
	*sources = (struct jit_sources){ .map = { LOG_PERF_MAP, -1 },
					 .dump = { LOG_JITDUMP, -1 },
					 .mem_fd = -1,
					 .process = { -1, -1 },
					 .first_ns = first_ns };
}

void jit_sources__release(struct jit_sources *sources)
{
	vec_free(&sources->bytes);
	code_log__close(&sources->map);
	code_log__close(&sources->dump);
	jvm_code__clear(&sources->jvm);
	code_pages__clear(&sources->pages);
	close_auto(&sources->mem_fd);
	vec_free(&sources->copies);
	jit_process__close(&sources->process);
}

size_t jit_sources__memory(const struct jit_sources *sources)
{
	return sizeof(*sources) + code_pages__memory(&sources->pages) +
	       code_table__memory(&sources->map.table) + code_table__memory(&sources->dump.table) +
	       sources->jvm.blobs.capacity * sizeof(struct known_blob) + sources->jvm.memory;
}

static void note_jvm(struct jit_sources *sources, const struct mapping *mapping)
{
	struct jvm_tables *tables = &sources->jvm_tables;
	struct image *image = mapping__image(mapping);
	const struct {
		enum landmark landmark;
		uint64_t *address;
	} wanted[] = {
		{ LANDMARK_HOTSPOT_FIELDS, &tables->fields },
		{ LANDMARK_HOTSPOT_TYPES, &tables->types },
		{ LANDMARK_HOTSPOT_MARKINGS, &tables->counters[JVM_MARKINGS] },
		{ LANDMARK_HOTSPOT_SWEEPS, &tables->counters[JVM_SWEEPS] },
		{ LANDMARK_HOTSPOT_SWEPT, &tables->counters[JVM_SWEPT] },
		{ LANDMARK_HOTSPOT_REDEFINITIONS, &tables->counters[JVM_REDEFINITIONS] },
		{ LANDMARK_HOTSPOT_HAS_REDEFINED, &tables->counters[JVM_HAS_REDEFINED] },
	};

	for (size_t i = 0; image && i < ARRAY_SIZE(wanted); i++)
		if (image__find_landmark(image, wanted[i].landmark, wanted[i].address))
			*wanted[i].address += mapping->start - mapping->offset;
}

static void note_mapping(const struct mapping *mapping, void *context)
{
	const char *name = strrchr(mapping->file->path, '/') ?: "";
	struct jit_sources *sources = context;

	if (!strcmp(name, "/" JVM_FILE_NAME) && !sources->jvm_tables.fields) {
		note_jvm(sources, mapping);
	} else if (!strncmp(name, "/jit-", 5) && !fnmatch("/jit-[0-9]*.dump", name, 0)) {
		sources->dump_start = mapping->start;
		sources->dump_end = mapping->end;
	}
}

static struct jvm_moment moment_of(const struct sighting *sighting)
{
	return (struct jvm_moment){ sighting->time_ns, sighting->generation };
}

bool jit_sources__prepare(struct jit_sources *sources, const struct sighting *sighting,
			  const struct space *space, uint64_t address)
{
	uint64_t time_ns = sighting->time_ns;
	bool has_log = sources->map.fd >= 0 || sources->dump.fd >= 0;

	sources->sighting = *sighting;
	sources->address = address;
	sources->next_read = READ_NAMES;
	sources->should_search = time_ns >= sources->search_due_ns;
	if (sources->should_search)
		space__for_each(space, note_mapping, sources);
	return sources->should_search || (has_log && sources->read_ns < time_ns) ||
	       jvm_code__needs_read(&sources->jvm, address, moment_of(sighting));
}

bool jit_sources__prepare_page(struct jit_sources *sources, const struct sighting *sighting,
			       uint64_t address, bool is_fresh)
{
	uint64_t age_ns = is_fresh ? 0 : min_u64(sighting->time_ns, CODE_PAGE_MAX_AGE_NS);

	if (!code_pages__is_older(&sources->pages, address, sighting->time_ns - age_ns))
		return false;
	sources->sighting = *sighting;
	sources->address = address;
	sources->next_read = READ_PAGE;
	return true;
}

bool jit_sources__prepare_copy(struct jit_sources *sources, const struct sighting *sighting,
			       const struct text_copy *copy)
{
	if (text_copies__find(&sources->copies, copy) || sources->copies.count == MAX_COPIES)
		return false;
	vec_push(&sources->copies, *copy);
	sources->sighting = *sighting;
	sources->next_read = READ_COPY;
	return true;
}

bool jit_sources__prepare_method(struct jit_sources *sources, const struct sighting *sighting,
				 uint64_t address)
{
	sources->sighting = *sighting;
	sources->address = address;
	sources->next_read = READ_METHOD;
	return jvm_code__needs_method(&sources->jvm, address, moment_of(sighting));
}

void jit_sources__prepare_bytes(struct jit_sources *sources, const struct sighting *sighting,
				uint64_t address, size_t size)
{
	sources->sighting = *sighting;
	sources->address = address;
	sources->next_read = READ_BYTES;
	vec_free(&sources->bytes);
	vec_extend(&sources->bytes, size);
}

void jit_sources__prepare_last(struct jit_sources *sources, bool has_execed)
{
	sources->next_read = has_execed ? READ_LAST_AFTER_EXEC : READ_LAST;
}

bool jit_sources__has_late_names(const struct jit_sources *sources)
{
	return sources->dump.table.ranges.count || sources->map.late_lines;
}

/* Its user and its root may have changed since it was last seen. */
static bool look_again(struct jit_sources *sources)
{
	struct jit_process process;

	if (!jit_process__open(&process, &sources->sighting))
		return false;
	jit_process__close(&sources->process);
	sources->process = process;
	return true;
}

static int open_memory(struct jit_sources *sources)
{
	if (sources->mem_fd < 0 && look_again(sources))
		sources->mem_fd = openat(sources->process.proc_fd, "mem", O_RDONLY | O_CLOEXEC);
	return sources->mem_fd;
}

static void read_bytes(struct jit_sources *sources)
{
	if (pread(open_memory(sources), sources->bytes.items, sources->bytes.count,
		  (off_t)sources->address) != (ssize_t)sources->bytes.count)
		sources->bytes.count = 0;
}

static void search(struct jit_sources *sources)
{
	uint64_t now = monotonic_ns();
	const struct jit_process *process = &sources->process;

	sources->search_due_ns =
		now + min_u64((now - sources->first_ns) / 8, MAX_SEARCH_INTERVAL_NS);
	if (!look_again(sources))
		return;
	if (sources->jvm_tables.fields && !sources->jvm.jvm)
		jvm_code__start(&sources->jvm,
				jvm__new(openat(process->proc_fd, "mem", O_RDONLY | O_CLOEXEC),
					 sources->jvm_tables));
	if (!sources->jvm.jvm && (sources->map.fd < 0 || sources->map.is_deleted))
		jit_process__open_perf_map(process, &sources->map);
	if (sources->dump_end && sources->dump.fd < 0)
		jit_process__open_jitdump(process, sources->dump_start, sources->dump_end,
					  &sources->dump);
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

static void read_names(struct jit_sources *sources)
{
	struct jvm_moment moment = moment_of(&sources->sighting);
	uint64_t now = monotonic_ns();

	read_log(&sources->map, sources->sighting.pid);
	/* A map that has been deleted may have a successor. */
	if (sources->should_search || sources->map.is_deleted) {
		search(sources);
		read_log(&sources->map, sources->sighting.pid);
	}
	read_log(&sources->dump, sources->sighting.pid);
	sources->read_ns = now;
	if (jvm_code__needs_read(&sources->jvm, sources->address, moment))
		jvm_code__read(&sources->jvm, sources->address, moment);
}

/* A map may be written only at the exit. The JVM's is then no guide to what its code was before. */
static void read_last(struct jit_sources *sources)
{
	bool has_exited = sources->next_read == READ_LAST && !look_again(sources);

	if (has_exited && sources->map.fd < 0 && !sources->jvm_tables.fields)
		jit_process__open_perf_map(&sources->process, &sources->map);
	sources->map.may_lag |= has_exited;
	if (sources->next_read == READ_LAST)
		read_log(&sources->map, sources->sighting.pid);
	read_log(&sources->dump, sources->sighting.pid);
	code_pages__clear(&sources->pages);
	jit_process__close(&sources->process);
	close_auto(&sources->mem_fd);
	sources->mem_fd = -1;
}

void jit_sources__read(struct jit_sources *sources)
{
	if (sources->next_read == READ_NAMES)
		read_names(sources);
	else if (sources->next_read == READ_PAGE)
		code_pages__read(&sources->pages, open_memory(sources), sources->address);
	else if (sources->next_read == READ_BYTES)
		read_bytes(sources);
	else if (sources->next_read == READ_METHOD)
		jvm_code__read_method(&sources->jvm, sources->address,
				      moment_of(&sources->sighting));
	else if (sources->next_read != READ_COPY)
		read_last(sources);
	else if (look_again(sources))
		text_copy__compare(&sources->copies.items[sources->copies.count - 1],
				   sources->process.proc_fd);
}

bool jit_sources__find(struct jit_sources *sources, const struct sighting *sighting,
		       uint64_t address, struct jit_code *code)
{
	return jvm_code__find(&sources->jvm, address, moment_of(sighting), code) ||
	       code_log__find(&sources->dump, address, sighting->time_ns, code) ||
	       code_log__find(&sources->map, address, sighting->time_ns, code);
}

const struct known_method *jit_sources__method(struct jit_sources *sources,
					       const struct sighting *sighting, uint64_t address)
{
	return jvm_code__method(&sources->jvm, address, moment_of(sighting));
}
